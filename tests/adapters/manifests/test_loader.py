import pytest
from manifests import deployment, document, external, hpa, kafka, resource, scaled, trigger

from aepo.adapters.manifests.loader import load, playable, read_runbook
from aepo.domain.errors import InvalidInputError


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return save


def origins(*paths):
    return [file.named.origin for file in playable(load(paths))]


def test_a_folder_gives_each_runbook_with_its_place_and_what_it_names(saved, tmp_path):
    saved("a/app.yaml", deployment() + scaled(kafka(topic="orders")))
    saved("b/fixed.yml", deployment("ledger", KAFKA_CONSUMER_GROUP="books"))
    saved("b/jobs.yaml", scaled(trigger("rabbitmq"), name="mail"))
    saved("b/template.yaml", "{{- if .Values.kafka }}\nkind: ScaledObject\n{{- end }}")
    for ignored in (".git/x.yaml", "README.md"):
        saved(ignored, scaled(kafka(), name="ignored"))
    saved("values.yaml", "broken: [")
    saved("pyproject.toml", "[project]")
    (loaded,) = load([tmp_path])
    found = [
        (it.path.name, *it.named.origin.groups, it.named.origin.line) for it in loaded.runbooks
    ]
    assert found == [("app.yaml", "billing", 7), ("fixed.yml", "books", 2)]
    assert [(it.name, it.about_kafka) for it in loaded.refusals] == [("", True), ("mail", False)]


def test_an_autoscaler_finds_its_workload_in_another_file(saved):
    scaler = saved("hpa.yaml", hpa(resource(averageUtilization=60)))
    unsized = saved("unsized.yaml", deployment(replicas=None))
    assert [it.kind for it in origins(scaler, unsized)] == ["HorizontalPodAutoscaler"]
    assert origins(scaler, saved("sized.yaml", deployment()))[1].kind == "Deployment"


def test_kedas_own_autoscaler_is_not_a_second_runbook(saved):
    made = hpa(external("s0-kafka-orders", averageValue=100), name="keda-hpa-app")
    assert [it.kind for it in origins(saved("all.yaml", made + scaled(kafka())))] == [
        "ScaledObject"
    ]


def test_a_workload_is_not_played_in_the_place_of_an_autoscaler_that_is_refused(saved):
    text = deployment("web") + deployment() + scaled(kafka("many"))
    with pytest.raises(InvalidInputError, match=r"all\.yaml: line 15: .*lagThreshold must be"):
        read_runbook(saved("all.yaml", text))


def test_a_name_that_is_not_there_gets_those_that_are(saved):
    path = saved("all.yaml", scaled(kafka()))
    with pytest.raises(InvalidInputError, match="nothing is named 'api', only 'app'"):
        read_runbook(path.with_name("all.yaml#api"))


def test_other_kinds_are_not_parsed_so_a_long_file_is_quick(saved):
    others = document("CustomResourceDefinition", "big", ["x" * 100] * 1000) * 100
    named = read_runbook(saved("all.yaml", others + scaled(kafka())))
    assert named.origin.line == 502


def test_too_much_to_parse_is_refused_before_any_is(saved):
    with pytest.raises(InvalidInputError, match="document at line 6, over 1,000,000"):
        read_runbook(
            saved("all.yaml", scaled(kafka()) + document("Deployment", "a", [1] * 400_000))
        )
