name: aepo
version: 0.1.0
description: A simulated payment rail on which agents learn to balance fraud against uptime
tasks: [easy, medium, hard]

validation:
  reward:
    range: [0.0, 1.0]
    floor_margin: 0.1
  resources:
    cpu: 1
    memory_mb: 1024
    disk_mb: 2048
    episode_timeout_s: 1800
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [payments, operations, simulation]
