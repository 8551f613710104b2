"""What a scan may have to say of a group, or of the fleet."""

from aepo.application.diagnostics import Code, Severity

SPEED_UNSEEN = Code(
    "speed-needs-evidence",
    "Nothing shows how much faster than its traffic it could go. Record its listener's timer"
    " (spring_kafka_listener_seconds_sum) or the client's kafka_consumer_io_wait_time_ns_total."
    " Or stop it until two minutes of traffic wait, start it again, and scan that hour.",
)
SPEED_FROM_CPU = Code(
    "speed-from-cpu",
    "Its speed is from its CPU, as if a member never waited on anything else. That can't be"
    " relied on, so it frees no pod. A listener's timer would settle it.",
)
CONTENTION_UNSEEN = Code(
    "contention-unseen",
    "That traffic keeps about {needed:.0f} members at work at once, and at most {seen:.0f} were"
    " seen. If they share a pool or a database, more pods will gain less than this assumes.",
)
NO_SIZE_HELPS = Code(
    "no-size-helps",
    "No number of pods or partitions keeps the limit at that traffic: one key, or something that"
    " the members share, holds the group back.",
)
INCIDENTS_LEFT_OUT = Code(
    "incidents-left-out",
    "It is sized without {incidents:count incident} that more pods would not have mended, or that"
    " the model can't replay.",
    Severity.INFO,
)
ONLY_INCIDENTS = Code(
    "only-incidents",
    "Too little of its recording lies outside incidents that don't show its speed.",
)
SCALED_UNSEEN = Code(
    "scaled-without-manifest",
    "Its size keeps changing, and no manifest says why, so its headroom is with the recorded sizes."
    " Give the folder of manifests to judge it as it is run.",
    Severity.INFO,
)
SEVERAL_RUNBOOKS = Code(
    "several-runbooks", "{names:list} all seem to size it, and it is judged under the first."
)
NOT_TUNED = Code("not-tuned", "{subject} was not tuned: {why}")
UNPAIRED = Code(
    "manifests-unpaired", "No scanned group is sized by {names:list}{more}.", Severity.INFO
)
NOT_SCANNED = Code("not-scanned", "It could not be scanned: {why}", Severity.ERROR)
NOT_REPLAYED = Code(
    "not-replayed", "The model can't replay its backlogs, so it says nothing of its size."
)
