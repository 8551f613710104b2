"""One Apache Kafka broker in KRaft mode."""

from collections.abc import Mapping
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from lab.stack.certificates import self_signed
from lab.stack.processes import HOST, Processes, free_port
from lab.stack.tools import call, java

MECHANISM = "SCRAM-SHA-512"
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 4,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "log.index.size.max.bytes": 100_000,
    "num.network.threads": 2,
    "num.io.threads": 4,
}


class Broker(Processes):
    """`address` is open to all. With `users` (names and passwords), there are ACLs too, and
    `secure_address` takes SCRAM over TLS. A user has no right until `allow` gives it."""

    def __init__(
        self,
        folder: Path,
        users: Mapping[str, str] | None = None,
        settings: Mapping[str, object] | None = None,
        lasting: bool = False,
    ) -> None:
        super().__init__(folder)
        self._lasting = lasting
        self.users, self._settings = dict(users or {}), dict(settings or {})
        self.address, self.secure_address, self._controller = (
            f"{HOST}:{free_port()}" for _ in range(3)
        )
        self._file = folder / "kafka.properties"

    def start(self) -> None:
        settings = SETTINGS | {
            "controller.quorum.voters": f"1@{self._controller}",
            "log.dirs": self.folder / "data",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{self._controller}",
        }
        if self.users:
            settings["listeners"] = f"{settings['listeners']},SASL_SSL://{self.secure_address}"
            settings |= self._security()
        lines = (f"{key}={value}\n" for key, value in (settings | self._settings).items())
        self._file.write_text("".join(lines))
        scram = [f"-S={MECHANISM}=[name={it},password={self.users[it]}]" for it in self.users]
        storage = ["kafka.tools.StorageTool", "format", "-t", "labLabLabLabLabLabLabA"]
        call(*java(), *storage, "-c", self._file, *scram)
        self.up()

    def up(self) -> None:
        self.serve("kafka", *java(lasting=self._lasting), "kafka.Kafka", self._file)
        self.admin = AdminClient(self.client() | {"reconnect.backoff.max.ms": 200, "log_level": 0})
        self.until("Kafka", self._answers)

    def down(self) -> None:
        """`up` brings it back on the same ports, with its data."""
        self.stop("kafka", gently=True)

    def client(self, user: str | None = None) -> dict[str, str | int | float | bool]:
        """librdkafka's settings for that user, or for the open address."""
        if user is None:
            return {"bootstrap.servers": self.address}
        return {
            "bootstrap.servers": self.secure_address,
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self.certificate),
            "sasl.mechanism": MECHANISM,
            "sasl.username": user,
            "sasl.password": self.users[user],
        }

    def allow(self, user: str, operation: str, resource: str, name: str = "*") -> None:
        """As in `allow("sre", "describe", "group")`. A name such as `pay*` is a prefix."""
        prefixed = name != "*" and name.endswith("*")
        if resource == "cluster":
            resource, name = "broker", "kafka-cluster"
        binding = AclBinding(
            ResourceType[resource.upper()],
            name.removesuffix("*") if prefixed else name,
            ResourcePatternType.PREFIXED if prefixed else ResourcePatternType.LITERAL,
            f"User:{user}",
            "*",
            AclOperation[operation.upper()],
            AclPermissionType.ALLOW,
        )
        self.admin.create_acls([binding])[binding].result()

    def _security(self) -> dict[str, object]:
        self.certificate, key = self_signed(self.folder)
        keystore = self.folder / "keystore.pem"
        keystore.write_text(key.read_text() + self.certificate.read_text())
        login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "sasl.enabled.mechanisms": MECHANISM,
            f"listener.name.sasl_ssl.{MECHANISM.lower()}.sasl.jaas.config": login,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }

    def _answers(self) -> bool:
        try:
            return bool(self.admin.list_topics(timeout=1).brokers)
        except KafkaException:
            return False
