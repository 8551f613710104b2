import json
import signal
import time
from contextlib import closing, contextmanager
from threading import Event, Thread

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from sidecar import eventually, kafka_cluster, running_sidecar

pytestmark = pytest.mark.slow

QUICK_TO_NOTICE = "session.timeout.ms=6000\nheartbeat.interval.ms=500\nsocket.timeout.ms=2000\n"


class Topic:
    def __init__(self, broker, process, directory):
        self.broker, self.process, self.directory = broker, process, directory
        self.sent = set()
        self.producer = Producer({"bootstrap.servers": broker, "on_delivery": self._delivered})
        (directory / "kafka.properties").write_text(QUICK_TO_NOTICE)

    def _delivered(self, error, message):
        assert error is None
        self.sent.add(f"lag:{message.partition()}:{message.offset()}")

    def send(self, count):
        for number in range(count):
            self.producer.produce("lag", json.dumps({"kafka_lag": number}), f"rail-{number % 16}")
        self.producer.flush()

    @contextmanager
    def flowing(self):
        def flow():
            while not stop.wait(0.02):
                self.send(16)

        stop = Event()
        (thread := Thread(target=flow)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def sidecar(self, *flags, **where):
        source = f"kafka://{self.broker}/lag?group=g"
        flags = ("--kafka-config", "kafka.properties", *flags)
        return running_sidecar(self.directory, source, *flags, **where)

    def consumer(self, group):
        return closing(Consumer({"bootstrap.servers": self.broker, "group.id": group}))

    def committed(self):
        with self.consumer("g") as consumer:
            places = consumer.committed([TopicPartition("lag", each) for each in range(4)], 30)
        return {f"lag:{it.partition}:{offset}" for it in places for offset in range(it.offset)}


@pytest.fixture
def topic(tmp_path):
    with kafka_cluster() as (broker, process):
        yield Topic(broker, process, tmp_path)


def ids(*sidecars):
    return {line["id"] for sidecar in sidecars for line in sidecar.advice()}


def test_a_kill_in_mid_stream_loses_nothing(topic):
    topic.send(100)
    with topic.flowing():
        with topic.sidecar() as first:
            eventually(lambda: len(topic.committed()) > 100)
            first.process.kill()
            first.process.wait()
            assert topic.committed() <= ids(first)
        with first.out.open("a") as out:
            out.write('{"id":"lag:0:1","ti')
        time.sleep(1)
    with topic.sidecar() as second:
        eventually(lambda: ids(second) == topic.sent)
        assert second.stop() == 0
        assert topic.committed() == topic.sent
        # It went on from the committed offsets, not from the start.
        assert [line["id"] for line in second.advice()].count("lag:0:0") == 1


def test_two_sidecars_split_a_topic_and_lose_nothing_in_the_rebalance(topic):
    topic.send(100)
    with topic.sidecar(out="a.jsonl") as one:
        eventually(one.advice)
        with topic.flowing(), topic.sidecar(out="b.jsonl") as two:
            eventually(lambda: len(two.advice()) > 500)
            before = len(one.advice())
            eventually(lambda: len(one.advice()) > before + 500)
            keys = [{line["key"] for line in each.advice()[-100:]} for each in (one, two)]
            assert not keys[0] & keys[1]
            two.process.kill()
        eventually(lambda: ids(one, two) == topic.sent)


def test_bad_messages_are_counted_and_an_outage_is_waited_out(topic):
    for value in (None, b"\xff", b"[]", b'{"other": 1}'):
        topic.producer.produce("lag", value)
    topic.send(10)
    with topic.sidecar() as sidecar:
        eventually(lambda: len(sidecar.advice()) == 10)
        topic.process.send_signal(signal.SIGSTOP)
        eventually(lambda: "waiting for Kafka" in sidecar.log())
        topic.process.send_signal(signal.SIGCONT)
        topic.send(10)
        eventually(lambda: len(ids(sidecar)) == 20)
        eventually(lambda: topic.committed() == topic.sent)
        assert sidecar.stop() == 0
        for reason in ("no value (tombstones)", "no valid JSON object", "none of the mapped"):
            assert reason in sidecar.log().splitlines()[-2]


def test_advice_goes_to_a_topic_under_its_key_and_latest_skips_the_past(topic):
    topic.send(50)
    past = set(topic.sent)
    with (
        topic.flowing(),
        topic.sidecar("--from-latest", out=f"kafka://{topic.broker}/advice") as sidecar,
        topic.consumer("reader") as reader,
    ):
        eventually(lambda: sidecar.get("advice").status_code == 200)
        reader.assign([TopicPartition("advice", each, 0) for each in range(4)])
        messages = reader.consume(100, 60)
    assert len(messages) == 100
    for message in messages:
        line = json.loads(message.value())
        assert line["key"] == message.key().decode()
        assert line["id"] in topic.sent - past


def test_latest_holds_its_place_while_the_sidecar_is_down(topic):
    topic.send(50)
    past = set(topic.sent)
    with topic.sidecar("--from-latest") as first:
        eventually(lambda: topic.committed() == past)
        assert first.stop() == 0
    topic.send(20)
    with topic.sidecar("--from-latest") as second:
        eventually(lambda: len(second.advice()) >= 20)
        assert ids(second) == topic.sent - past


@pytest.mark.parametrize("setting", ["enable.auto.offset.store=true", "no.such.setting=1"])
def test_settings_reach_the_client_but_cannot_risk_a_message(topic, setting):
    (topic.directory / "kafka.properties").write_text(setting)
    with topic.sidecar() as sidecar:
        assert sidecar.process.wait(120) == 2
        assert setting.partition("=")[0] in sidecar.log()
