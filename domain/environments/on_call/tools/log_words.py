"""What services write in their logs: for each event a level, its usual words and its novel ones."""

FORMATS = (
    "{time} {level} {text}",
    'ts={time} level={lower} msg="{text}"',
    '{{"time":"{time}","level":"{level}","message":"{text}"}}',
    "{letter}{time} [{service}] {text}",
    "<{lower}> {service}@{time}: {text}",
)

WORDS = {
    "batch": ("INFO", "committed offsets on {topic}", "checkpoint written for {topic}"),
    "rebalance": (
        "INFO",
        "group is rebalancing: partitions revoked and assigned",
        "assignment changed, new group epoch",
    ),
    "started": ("INFO", "starting build {name}", "booting revision {name}"),
    "invalid": (
        "ERROR",
        "ValidationException: card has expired, payment rejected",
        "payment bounced: instrument out of date",
    ),
    "deprecated": (
        "WARN",
        "config 'ssl.endpoint.identification' is deprecated",
        "legacy option in use: tls.verify_host",
    ),
    "heap": ("WARN", "heap is {percent}% full after GC", "old generation at {percent}%"),
    "tracing": (
        "ERROR",
        "failed to export spans: deadline exceeded",
        "trace collector did not answer, spans dropped",
    ),
    "expiring": (
        "WARN",
        "client certificate expires in 21 days",
        "mTLS identity is valid for 21 more days",
    ),
    "bad record": (
        "ERROR",
        "RecordDeserializationException at {topic}-{partition} offset {offset}, will retry",
        "cannot decode {topic}/{partition}@{offset}: unknown magic byte, trying again",
    ),
    "killed": (
        "ERROR",
        "container terminated: OOMKilled, exit code 137",
        "kernel ended the process: cgroup out of memory",
    ),
    "evicted": (
        "WARN",
        "consumer poll timeout has expired, leaving the group; CommitFailedException",
        "MAXPOLL: too long between polls, commit refused for an unknown member",
    ),
    "election": (
        "WARN",
        "fetch from {topic} failed: NOT_LEADER_OR_FOLLOWER, refreshing metadata",
        "no leader for {topic} yet, backing off",
    ),
    "cache": (
        "ERROR",
        "token cache is unreachable, using the slow path",
        "lost the lookup cache, reading through",
    ),
    "exception": (
        "ERROR",
        "NullPointerException in PaymentHandler.handle",
        "handler crashed: value was absent",
    ),
    "payload": (
        "ERROR",
        "IllegalArgumentException: the record has no field 'currency'",
        "incoming message lacks 'ccy'",
    ),
    "large": (
        "WARN",
        "records on {topic} are many times their usual size",
        "incoming messages on {topic} have grown a lot",
    ),
    "refusing": ("INFO", "403: refusing all of {name}", "deny list in force for {name}"),
    "regression": (
        "ERROR",
        "DuplicateKeyException on the payment's reference",
        "reference already used, payment bounced",
    ),
    "bank": (
        "WARN",
        "call to {name} failed with 503 or timed out",
        "{name} gave no good answer",
    ),
    "slow query": ("WARN", "slow query on {name}", "statement on {name} went over its budget"),
    "disk": (
        "WARN",
        "primary: disk waits are 40 times the usual; the replica is in sync",
        "primary: storage is degraded, I/O stalls; standby is healthy and caught up",
    ),
    "checkpoint": ("INFO", "checkpoint complete", "WAL segment archived"),
    "handshake": (
        "ERROR",
        "SSLHandshakeException: received fatal alert certificate_expired",
        "TLS refused by the peer: our identity is past its notAfter date",
    ),
    "blocked": (
        "WARN",
        "a listener thread has been BLOCKED on a monitor for over 60 s",
        "watchdog: a worker holds its partitions and has made no progress, waiting on a lock",
    ),
    "replay": (
        "INFO",
        "reading a batch from the reconciliation job on {name}",
        "back-office re-run arriving on {name}",
    ),
    "network": (
        "INFO",
        "network {name}: {percent}% of requests now, {new}% new cards, mean amount {amount}",
        "origin {name} now sends {percent} in 100; first-seen cards {new}%; avg ticket {amount}",
    ),
    "merchant": (
        "INFO",
        "merchant {name}: {percent}% of requests now",
        "seller {name} now sends {percent} in 100",
    ),
    "anomaly": (
        "WARN",
        "WAF: suspicious request rate from {name}",
        "firewall flags a burst from {name}",
    ),
    "timeout": (
        "WARN",
        "504: gave up waiting for a payment's result",
        "client deadline passed before a result",
    ),
}
