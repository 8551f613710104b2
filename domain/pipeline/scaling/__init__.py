"""What sizes a consumer group: autoscalers, rules and the planner."""
