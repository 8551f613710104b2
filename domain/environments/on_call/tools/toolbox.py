"""The briefing and the six tools. They say what things do, and never what a cause looks like."""

from aepo.domain.environments.core.tools import Parameter, Tool, Toolbox, ToolCall
from aepo.domain.environments.on_call.tools.act import ACTIONS, SETTINGS
from aepo.domain.environments.on_call.world.faults import Cause

MOST_CALLS = 60
CAUSES = tuple(each.value for each in Cause)

BRIEFING = f"""\
You are on call for a payment system: an edge, then a chain of Kafka consumer groups on \
Kubernetes. You have been paged. Find out what is wrong, if anything, and put it right. There may \
be up to two causes.

The shift lasts 30 simulated minutes or {MOST_CALLS} calls. A call takes 15 s (logs: 30 s), and \
the system runs on meanwhile. Once you resolve or stop, it runs to the shift's end as you left \
it. Your score is 80% the money saved compared with nobody acting, and 20% your diagnosis. A \
payment earns 1 fee unless it fails or waits 45 s in one topic. In fees, a customer who leaves or \
is shed costs 0.25, one who is blocked 2, a fraud 2.5, a message that is skipped 20, an overdue \
one 0.03 a minute, the backup rail 0.12 and full verification 0.3. Doubling a service's pods costs \
a few per cent of all the fees, and every change 0.2%.

Tools:
- query(promql, minutes): a table of six times over the last minutes.
- logs(service, pattern, minutes): all or matching lines of a service, edge or database.
- describe(subject): topology, metrics, changes, alerts, notes (which may be stale), or a \
service's manifest.
- act(action, target, value): one change.
- wait(minutes)
- resolve(service, cause, second_service, second_cause): ends the shift. Name root causes \
only, each with the service that has the fault: edge for traffic, the caller for a bank, and none \
for a false page. Causes: {", ".join(CAUSES)}.

Actions, as action(target, value):
- scale(service, pods): as kubectl scale
- set(service, "name=value,..."): {", ".join(SETTINGS)}. Memory is in Mi
- restart(service), renew_certificate(service)
- rollback(change id): a second time puts the change back
- dead_letter(service, partition): moves its next message aside
- reset_offsets(service): skips to the end of its topic
- shed(value: per cent to turn away at the edge)
- block(network, on|off)
- limit(merchant, on|off): a quota at the edge
- spread(merchant, on|off): salts its key
- verify(value: on|off): full verification of every payment
- reroute(value: per cent to send to the backup rail)
- failover(): promotes the database's replica"""

TOOLS = (
    Tool(
        "query",
        "Run PromQL, and get a short table.",
        (
            Parameter("promql", "The query."),
            Parameter("minutes", "How far back; 0 is now alone. 25 by default.", 25, span=(0, 60)),
        ),
    ),
    Tool(
        "logs",
        "Search one service's logs.",
        (
            Parameter("service", "Its name."),
            Parameter("pattern", "Text to find, or several with | between.", ""),
            Parameter("minutes", "How far back. 30 by default.", 30, span=(1, 60)),
        ),
    ),
    Tool(
        "describe",
        "Read about the system.",
        (Parameter("subject", "topology, metrics, changes, alerts, notes or a service."),),
    ),
    Tool(
        "act",
        "Make one change.",
        (
            Parameter("action", "What to do.", choices=ACTIONS),
            Parameter("target", "The service, change, network or merchant.", ""),
            Parameter("value", "Its value, if it takes one.", ""),
        ),
    ),
    Tool("wait", "Let time pass.", (Parameter("minutes", "How long.", span=(0.25, 30)),)),
    Tool(
        "resolve",
        "Give your diagnosis, and end the shift.",
        (
            Parameter("service", "Where the cause lies.", ""),
            Parameter("cause", "The cause.", choices=CAUSES),
            Parameter("second_service", "Where a second cause lies.", ""),
            Parameter("second_cause", "A second cause, if there is one.", "", CAUSES),
        ),
    ),
)

# To leave without a word is to say that nothing was wrong.
TOOLBOX = Toolbox(BRIEFING, TOOLS, ToolCall("resolve", {"cause": Cause.FALSE_PAGE.value}))
