import json

import pytest
from manifests import deployment, kafka, prometheus, runbook_in, scaled, trigger

from aepo.adapters import example
from aepo.adapters.manifests.secrets import without_secrets

SECRET = "---\napiVersion: v1\nkind: Secret\nstringData: {name: hunter2}\n"
BLOCKS = """---
kind: Deployment
metadata:
  name: app
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"password": "hunter2"}

spec:
  # password: hunter2
  template:
    spec:
      containers:
        - name: main  # the token is hunter2
          args: [--jaas, &pass hunter2, *pass]
          envFrom: [{configMapRef: {name: settings}}]
---
kind: ConfigMap
metadata: {name: settings}
data: {G: billing, name: hunter2}
"""
LISTED = {"kind": "List", "items": [{"kind": "Secret", "data": {"topic": "hunter2"}}]}


@pytest.mark.parametrize(
    "text",
    [
        scaled(kafka(password="hunter2", bootstrapServers="me:hunter2@k:9092")) + SECRET,
        scaled(prometheus(customHeaders="X=hunter2", serverAddress="http://p/?t=hunter2")),
        scaled(kafka(), trigger("postgresql", connection="hunter2")) + deployment(DB="hunter2"),
        scaled(trigger("kafka", consumerGroupFromEnv="G")) + BLOCKS,
        scaled(kafka()) + f"---\n{json.dumps(LISTED)}\n",
        scaled(kafka()) + SECRET.replace("{", "{["),
    ],
)
def test_the_runbook_stays_and_the_secret_goes(text):
    cleaned = without_secrets(text)
    before, after = runbook_in(text), runbook_in(cleaned)
    assert "hunter2" not in cleaned + repr(before)
    assert after == before
    assert after.origin.groups == ("billing",)


def test_a_manifest_with_no_secret_is_left_as_it_is():
    text = example.RUNBOOKS[0].read_text()
    assert without_secrets(text) == text
