import re

import pytest

from aepo.adapters.manifests.loader import open_runbook, read_runbook
from aepo.application.diagnostics import messages
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook

SECRET = "apiVersion: v1\nkind: Secret\nstringData:\n  password: hunter2\n---\n"


def scaled_object(spec="", metadata="", trigger="", name="switch", kind="kafka"):
    return f"""apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {name}
spec:
  {spec}
  triggers:
    - type: {kind}
      {trigger}
      metadata:
        bootstrapServersFromEnv: BROKERS
        password: hunter2
        {metadata}
"""


def behavior(text):
    return f"advanced: {{horizontalPodAutoscalerConfig: {{behavior: {text}}}}}"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "keda.yaml").write_bytes(text.encode())
        return path

    return save


def test_what_is_left_out_has_kedas_defaults(saved):
    named = read_runbook(saved(scaled_object()))
    assert (named.name, named.runbook) == ("keda", Runbook(0, 100, autoscaled=True))


def test_an_empty_behavior_counts_and_a_null_one_does_not(saved):
    for text, expected in (("{}", True), ("null", False)):
        runbook = read_runbook(saved(scaled_object(behavior(text)))).runbook
        assert runbook.autoscaler.behavior.given == expected


def test_fields_that_do_nothing_are_pointed_out(saved):
    spec = "minReplicaCount: 1\n  cooldownPeriod: 9\n  fallback: {replicas: 3}"
    warnings = messages(read_runbook(saved(scaled_object(spec))).diagnostics)
    assert [each.split()[0] for each in warnings] == ["fallback", "cooldownPeriod"]


def test_the_kafka_object_is_found_among_other_documents_or_chosen_by_name(saved):
    text = SECRET + scaled_object(name="web", kind="cpu") + "---\n---\n"
    text += scaled_object("maxReplicaCount: 7")
    assert read_runbook(saved(text)).runbook.most == 7
    path = saved(text + "---\n" + scaled_object("maxReplicaCount: 8", name="refunds"))
    with pytest.raises(InvalidInputError, match="switch and refunds: choose one"):
        read_runbook(path)
    assert read_runbook(path.with_name("keda.yaml#refunds")).runbook.most == 8


def test_aliases_and_merges_are_followed_and_their_numbers_are_left_alone(saved):
    both = "{scaleUp: &up {stabilizationWindowSeconds: 45}, scaleDown: {<<: *up, tolerance: 0.2}}"
    file = open_runbook(saved(scaled_object(behavior(both), "lagThreshold: &t5 5")))
    assert file.named.runbook.autoscaler.behavior.down[::3] == (45, 0.2)
    assert [parameter.name for parameter in file.parameters] == ["lagThreshold"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SECRET, "or Deployment, only 'Secret'"),
        (scaled_object("minReplicaCount: 101"), "above maxReplicaCount"),
        (scaled_object("idleReplicaCount: 1"), "idleReplicaCount"),
        (scaled_object("advanced: {scalingModifiers: {formula: a}}"), "scalingModifiers"),
        (scaled_object("advanced: [hunter2]"), "spec.advanced must be a mapping"),
        (scaled_object(behavior("{scaleUp: {policies: [{type: Pods}]}}")), "[0].value must"),
        (scaled_object(metadata="lagThreshold: hunter2"), "lagThreshold must be a whole"),
        (scaled_object(metadata="lagThreshold: '0'"), "lagThreshold must be a whole"),
        (scaled_object(metadata="password: hunter2"), "'password' twice"),
        (scaled_object(metadata="sasl: *hunter2"), "line 13 has an alias"),
        (scaled_object(metadata="sasl: hunter2: x"), "not valid YAML at line 13"),
        (scaled_object(metadata="lagThreshold: {{ .Values.lag }}"), "Helm template"),
        (scaled_object(metadata='lagThreshold: "{{ .Values.lag }}"'), "Helm template"),
        ("{{- if .Values.keda }}\n" + scaled_object() + "{{- end }}", "Helm template"),
        ("a: &a [*a]", "alias"),
        (BOMB, "aliases expand"),
        ("[" * 100_000, "nested more than 32"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_refusal_names_its_cause_and_no_secret(saved, text, cause):
    with pytest.raises(InvalidInputError, match=re.escape(cause)) as refusal:
        read_runbook(saved(text))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_writing_back_changes_digits_alone(saved, tmp_path, ending):
    def text(least, window, threshold):
        spec = f"minReplicaCount:   {least}   # 0 saves money 💸\n\n  pollingInterval: 10\n  "
        spec += behavior(f"{{scaleDown: {{stabilizationWindowSeconds: {window}}}}}")
        body = scaled_object(spec, f'lagThreshold: &150 !!str "{threshold}" # 150')
        return ("\ufeff" + SECRET + body + "...\n# end").replace("\n", ending)

    file = open_runbook(saved(text(0, 60, 150)))
    file.write([2, 80, 300], out := tmp_path / "out.yaml")
    assert out.read_bytes() == text(2, 300, 80).encode()
    assert read_runbook(out).runbook == file.with_values([2, 80, 300])
