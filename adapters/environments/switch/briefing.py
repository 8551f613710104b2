"""What a language model is told about the pipeline."""

from aepo.adapters.environments.switch.codec import PipelineCodec
from aepo.adapters.schemas.briefing import JsonBriefing, compact
from aepo.domain.environments.switch import bank, money, screening, switch
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import STEP_SECONDS, Decisions
from aepo.domain.environments.switch.task import PipelineTask

_MEMORY = 4


def _held(task: PipelineTask) -> str:
    holding = task.scenario.holding
    names = [name for bit, name in enumerate(Decisions._fields) if holding >> bit & 1]
    return f" Here these are held fixed, whatever you choose: {', '.join(names)}." if names else ""


def pipeline_rules(task: PipelineTask) -> str:
    price, put_off = task.scenario.business.consumer_price.high, screening.CUSTOMERS_PUT_OFF
    return (
        "You run a simulated payment switch: a Kafka topic, a group of consumers, a database and"
        f" a bank. You decide every {STEP_SECONDS} s, from a dashboard that is a step late and"
        " noisy. Make as much money as you can. A payment served in time earns a fee of 1."
        " Customers who wait too long, are shed or see their payment fail may try again, which"
        f" adds load; one who leaves costs {money.LOST_CUSTOMER}. A late payment still takes its"
        " turn in the queue, so an overload can outlast its cause until you shed.\n"
        f"- consumers: one costs {price:.0%} of the fees that it could earn. New ones take a while"
        " to start, and every change pauses the group. Partitions are dealt out whole, so the"
        " consumer with the most of them sets the pace.\n"
        "- admit: sheds the rest at once, bots and customers alike.\n"
        f"- verify: catches {screening.VERIFICATION_CATCHES:.0%} of the fraud above the cut, but"
        f" doubles those payments' work and costs {money.VERIFICATION_PRICE} each.\n"
        "- refuse: is free, but loses the honest customers above the cut, more of them in a sale."
        " Crude bots score high. Disguised ones score lower, are fewer and steal more.\n"
        "- retry: saves failed payments and takes consumers' time. It adds to the load of a bank"
        " that is overloaded, which is both slow and failing; so do more consumers.\n"
        "- shards: cut contention. Each after the first has a running cost, and a move takes"
        f" {switch.COPY_SECONDS:.0f} s and then pauses everything for"
        f" {switch.CUTOVER_SECONDS:.0f} s.\n"
        f"- challenge: stops crude bots before the queue, and {put_off[1]:.0%} (light) or"
        f" {put_off[2]:.0%} (strict) of the customers.\n"
        f"- rail: takes {bank.TO_NEFT[1]:.0%} (NEFT) or {bank.TO_RTGS[2]:.0%} (RTGS) of the"
        f" payments off the bank. RTGS costs {bank.RTGS_PRICE} each, and NEFT from"
        f" {bank.NEFT_PRICES[0]} just before its batch to {bank.NEFT_PRICES[1]} just after.\n"
        "verify, refuse and retry take effect after one step, and challenge and rail after two."
        f" Give every decision each time: one that you leave out goes back to 0.{_held(task)}"
    )


class PipelineBriefing(JsonBriefing):
    def __init__(self) -> None:
        super().__init__(PipelineCodec(), pipeline_rules, _MEMORY)

    def describe(self, observation: Observation) -> str:
        """Three figures are as many as the noise leaves meaning in."""
        rounded = {name: float(f"{value:.3g}") for name, value in observation._asdict().items()}
        return compact({name: int(v) if v.is_integer() else v for name, v in rounded.items()})
