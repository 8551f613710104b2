"""A group's incidents and their causes, for live advice and for recordings alike."""

from aepo.application.pipeline.incidents.recorded import incidents_in
from aepo.application.pipeline.incidents.wording import incident_document

__all__ = ["incident_document", "incidents_in"]
