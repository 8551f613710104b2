"""A group's autoscaler. Wherever it has its target's name, it means the group and its topics."""

import re
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from lab.errors import LabError
from lab.stack.kubernetes import Json

KINDS = ("ScaledObject", "HorizontalPodAutoscaler")


def manifest_text(path: str, name: str) -> str:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        target = _autoscaler(text)["spec"]["scaleTargetRef"]["name"]
    except KeyError as error:
        raise LabError(f"The manifest {path} lacks {error}.") from error
    except (OSError, ValueError, YAMLError, TypeError, AttributeError) as error:
        raise LabError(f"Cannot read the manifest {path}: {error}") from error
    return re.sub(rf"(?<![\w-]){re.escape(target)}(?!\w)", name, text)


def read_manifest(path: str, name: str, broker: str = "", prometheus: str = "") -> Json:
    """It is pointed at the lab's own servers, whichever it named, and at no secret."""
    manifest = _autoscaler(manifest_text(path, name))
    manifest["metadata"] = {"name": name}
    for trigger in manifest["spec"].get("triggers", ()):
        trigger.pop("authenticationRef", None)
        metadata = trigger.setdefault("metadata", {})
        if trigger.get("type") == "kafka":
            metadata |= {"bootstrapServers": broker, "consumerGroup": name}
        elif trigger.get("type") == "prometheus":
            metadata["serverAddress"] = prometheus
    return manifest


def _autoscaler(text: str) -> Json:
    found = [it for it in YAML(typ="safe").load_all(text) if it and it.get("kind") in KINDS]
    if len(found) != 1:
        raise ValueError(f"it must hold one {' or '.join(KINDS)}, and holds {len(found)}")
    return dict(found[0])
