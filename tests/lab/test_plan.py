import pytest

from lab.errors import LabError
from lab.in_charge import check_manifests
from lab.manifests import read_manifest
from lab.plan import PLANS, read_plan
from lab.run import run
from lab.stack import tools

GROUP = "seconds = 100\n[sites.s]\ncall_ms = 5\n[groups.a]\nsite = 's'\n"


def read(tmp_path, text, only=(), seconds=None):
    (tmp_path / "plan.toml").write_text(text)
    return read_plan(str(tmp_path / "plan.toml"), list(only), seconds)


@pytest.mark.parametrize("name", [path.stem for path in PLANS.glob("*.toml")])
def test_the_shipped_plans_can_be_run(name):
    plan = read_plan(name, [])
    check_manifests(plan)
    assert all(len(it.rates(plan.seconds)) == plan.seconds for it in plan.groups.values())


def test_a_group_takes_from_the_one_it_is_like_and_is_squeezed(tmp_path):
    text = GROUP + "rate = [[0, 10], [100, 30]]\n[groups.b]\nlike = 'a'\nschedule = [[50, 2]]"
    (group,) = read(tmp_path, text, only=["b*"], seconds=20).groups.values()
    assert (group.site.call_ms, group.schedule) == (5, [(10, 2)])
    assert group.rates(20)[10] == pytest.approx(20, rel=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seconds = = 3", "line 1"),
        (GROUP, "in a: .*`rate`"),
        (GROUP + "rate = -1", "in a: .*rate"),
        (GROUP + "rate = inf", "in a: .*rate"),
        (GROUP + "rate = 1\npod = 2", "unknown field `pod`"),
        (GROUP + "rate = 1\nlike = 'z'", "a is like z"),
        (GROUP.replace("'s'", "'t'"), "a runs on t"),
        (GROUP + "rate = 1\noverload = 9", "time for its overload"),
        (GROUP + "rate = 1\nhot = 0.5\nvictim = 12", "no partition"),
        (GROUP + "rate = 1\nprogram = 'x'\nmanifest = 'y'", "more than one"),
        (GROUP + "rate = 1\nmanifest = 'gone.yaml'", "gone.yaml"),
    ],
)
def test_a_bad_plan_names_the_cause(tmp_path, text, cause):
    with pytest.raises(LabError, match=cause):
        check_manifests(read(tmp_path, text))


def test_a_manifest_is_pointed_at_the_labs_own_servers():
    manifest = read_manifest(str(PLANS / "manifests/keda.yaml"), "a", "127.0.0.1:1")
    assert manifest["spec"]["triggers"][0]["metadata"] == {
        "bootstrapServers": "127.0.0.1:1",
        "consumerGroup": "a",
        "topic": "a",
        "lagThreshold": "300",
    }


def test_all_that_is_missing_is_named_at_once_with_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(tools, "CONDA", tmp_path)
    monkeypatch.setattr(tools, "JARS", tmp_path)
    with pytest.raises(LabError) as error:
        run(read_plan("sale", []), tmp_path / "out", print)
    for line in ("java: install a JDK", "apt-get install prometheus", "etcd: run `", "jars: run `"):
        assert line in str(error.value)


def test_no_recording_is_overwritten(tmp_path):
    (tmp_path / "sale.csv").write_text("kept")
    with pytest.raises(LabError, match="not an empty folder"):
        run(read_plan("sale", []), tmp_path, print)
