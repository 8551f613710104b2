"""The measures as the page names them."""

MEASURES = {
    "lag": ("Lag", "Messages not yet committed"),
    "produced": ("Produced", "Messages written to the topic"),
    "consumed": ("Consumed", "Messages committed"),
    "consumers": ("Consumers", "The size of the group"),
    "replicas": ("Pods", "Where they differ from the consumers, or those are unknown"),
    "downstream": ("Downstream call", "How long a message's call took"),
    "wait": ("Measured wait", "Its 99th percentile"),
    "shed": ("Shed", "Messages turned away before the topic"),
}
"""Each measure's title, and what it holds."""
