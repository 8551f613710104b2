import pytest
from confluent_kafka.admin import AdminClient, NewTopic

from lab.stack.broker import Broker
from lab.stack.kubernetes import DEPLOYMENTS, Kubernetes

pytestmark = pytest.mark.release


def test_a_user_sees_only_what_is_allowed_even_after_a_restart(tmp_path):
    with Broker(tmp_path, users={"sre": "secret"}) as broker:
        for made in broker.admin.create_topics([NewTopic("pay", 1), NewTopic("hr", 1)]).values():
            made.result()
        broker.allow("sre", "describe", "topic", "pa*")
        broker.allow("sre", "describe", "cluster")
        broker.down()
        broker.up()
        assert set(AdminClient(broker.client("sre")).list_topics(timeout=30).topics) == {"pay"}


def test_the_api_server_refuses_a_broken_deployment(tmp_path):
    with Kubernetes(tmp_path) as cluster, pytest.raises(OSError, match=r"422.*selector"):
        cluster.call("POST", DEPLOYMENTS, {"metadata": {"name": "broken"}})
