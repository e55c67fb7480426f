"""The nodes that reports and tables share."""

import threading
import uuid
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send, interrupt

from runs.graph import cited
from runs.graph.context import Collaborators, Notice
from runs.graph.research import plan, report, table
from runs.graph.research.state import State

PARALLEL_BRANCHES = 4
LISTED_IN_A_REPORT_PLAN = report.MOST_PAPERS_READ_SINGLY


def build(mode: str, checkpointer: Any) -> Any:
    nodes = Nodes(mode)
    graph = StateGraph(State, context_schema=Collaborators)
    for name in ("scope", "plan", "approve", "work", "finish"):
        graph.add_node(name, getattr(nodes, name))
    graph.add_edge(START, "scope")
    graph.add_edge("scope", "plan")
    graph.add_edge("plan", "approve")
    graph.add_conditional_edges("approve", nodes.fan_out, ["work", "finish"])
    graph.add_edge("work", "finish")
    graph.add_edge("finish", END)
    # LangGraph saves a branch's result on the threads that run the branches. Were they the bound, the saves would
    # queue behind every waiting branch and a crash would lose them all, so a semaphore is the bound instead.
    return graph.compile(checkpointer=checkpointer).with_config(max_concurrency=2 * plan.MAX_ROWS)


class Nodes:
    """Made afresh for each attempt at a run."""

    def __init__(self, mode: str) -> None:
        self._mode = mode
        self._form = table if mode == "table" else report
        self._attempt = uuid.uuid4().hex
        self._slots = threading.Semaphore(PARALLEL_BRANCHES)

    def scope(self, state: State, runtime: Runtime[Collaborators]) -> State:
        papers = runtime.context.library.papers(state.get("filters") or {})
        kept = plan.MAX_ROWS if self._form is table else LISTED_IN_A_REPORT_PLAN
        return {"papers": papers[:kept], "paper_count": len(papers), "planning_attempt": self._attempt}

    def plan(self, state: State, runtime: Runtime[Collaborators]) -> State:
        # If an earlier attempt got this far it has called the planner, and died waiting for the reply.
        return plan.draft(self._mode, state, runtime.context, may_call=state["planning_attempt"] == self._attempt)

    def approve(self, state: State) -> State:
        """Has no side effect, because LangGraph runs it again on resuming."""
        papers = table.rows(state)
        count = max(state["paper_count"], len(papers))
        decision = interrupt(
            {"tasks": state["tasks"], "papers": papers, "paper_count": count, "note": state["plan_note"]}
        )
        return {"tasks": decision["tasks"], "history": []}

    def fan_out(self, state: State) -> list[Send] | str:
        return [Send("work", branch) for branch in self._form.branches(state)] or "finish"

    def work(self, state: dict[str, Any], runtime: Runtime[Collaborators]) -> State:
        with self._slots:
            runtime.context.check_stop()
            return {"findings": self._form.work(state, runtime.context)}

    def finish(self, state: State, runtime: Runtime[Collaborators]) -> State:
        context = runtime.context
        result, extra = self._form.finish(state, context)
        quoted = all(claim["reason"] == "quoted" for claim in result["claims"])
        notices: list[Notice] = [{"code": "quotations_only"}] if quoted and result["claims"] else []
        found = context.library.find(state["question"], state.get("filters") or {})
        if not result["answer"]:
            notices = [{"code": "not_found", **found.coverage}]
        if pending := found.coverage.get("pending"):
            notices.append({"code": "index_pending", "count": pending})
        record = cited.model_record(context)
        return {
            "answer": result["answer"],
            "outcome": "answered" if result["answer"] else "not_found",
            "citations": result["citations"],
            "claims": result["claims"],
            "nearest": [] if result["answer"] else found.nearest,
            "notices": [*notices, *result["notices"], *record["notices"]],
            "model": record["model"],
            "tokens": record["tokens"],
            "extra": extra | {"quoted": quoted},
            "earlier": None,
        }
