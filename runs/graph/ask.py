"""The graph that answers one question.

understand → gather → write → check → finish
               ↑ reword ↲ (once, if nothing answers it)

With no chat model it goes from gather to finish, which quotes.
"""

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from citedrag.providers.chat.types import ChatError
from runs.graph import checking, cited, gathering, intent, prompts, writing
from runs.graph.cited import Cited, Result
from runs.graph.context import Collaborators, Filters, Notice
from runs.graph.gathering import Gathered

REMEMBERED_TURNS = 4
MOST_WORDINGS = 3
LONGEST_QUERY = 2_000
INSTRUCTIONS = {intent.SUMMARY: prompts.SUMMARY, intent.WHICH_PAPERS: prompts.WHICH_PAPERS}
SHOWN_IN_TRACE = ("paper_id", "passage_id", "sentence", "title", "page", "page_label", "section", "quote", "score")


class State(Result, total=False):
    question: str
    history: list[dict[str, Any]]
    filters: Filters

    standalone: str  # the question as the model rewrote it, if it did
    kind: str
    gathered: Gathered
    reworded: bool
    written: Cited | None


def build(checkpointer: Any) -> Any:
    graph = StateGraph(State, context_schema=Collaborators)
    for node in (understand, gather, reword, write, check, finish):
        graph.add_node(node)
    graph.add_conditional_edges(START, _first_step, ["understand", "gather"])
    graph.add_edge("understand", "gather")
    for node_name in ("gather", "reword"):
        graph.add_conditional_edges(node_name, _after_gathering, ["write", "reword", "finish"])
    graph.add_conditional_edges("write", _after_writing, ["check", "reword", "finish"])
    graph.add_edge("check", "finish")
    graph.add_edge("finish", END)
    return graph.compile(checkpointer=checkpointer)


def understand(state: State, runtime: Runtime[Collaborators]) -> State:
    prompt = prompts.conversation(state["history"][-REMEMBERED_TURNS:], state["question"])
    rewritten = _optional_json(runtime.context, prompts.REWRITE, prompt).get("question")
    standalone = rewritten.strip()[:LONGEST_QUERY] if isinstance(rewritten, str) else ""
    runtime.context.trace("rewrite", query=standalone or state["question"])
    return {"standalone": standalone}


def gather(state: State, runtime: Runtime[Collaborators]) -> State:
    context, history, filters = runtime.context, state.get("history") or [], state.get("filters") or {}
    question = state.get("standalone") or state["question"]
    kind, gathered = intent.kind(question), None
    if kind == intent.SUMMARY:
        # The rewriting may have replaced "this paper" with a description that names no title.
        as_asked = intent.kind(state["question"]) == kind and intent.names_no_paper(state["question"])
        gathered = gathering.summary(context, state["question"] if as_asked else question, history, filters)
    elif kind == intent.WHICH_PAPERS and len(filters.get("paper_ids") or ()) != 1:
        gathered = gathering.which_papers(context, question, filters)
    if gathered is None:
        kind = intent.SEARCH
        if history and not state.get("standalone"):
            gathered = gathering.follow_up(context, question, history, filters)
        else:
            gathered = gathering.search(context, [question], filters)
    return {"kind": kind, "gathered": _announced(context, gathered)}


def reword(state: State, runtime: Runtime[Collaborators]) -> State:
    context, question, before = runtime.context, _question(state), state["gathered"]
    context.trace("reword")
    offered = _optional_json(context, prompts.REWORD, f"Question: {prompts.as_data(question)}").get("queries")
    wordings = (
        [each.strip()[:LONGEST_QUERY] for each in offered if isinstance(each, str)] if type(offered) is list else []
    )
    queries = [each for each in dict.fromkeys(wordings) if each and each != question][:MOST_WORDINGS]
    found = gathering.search(context, queries, state.get("filters") or {}) if queries else gathering.nothing()
    found["nearest"], found["coverage"] = before["nearest"], before["coverage"]
    if found["quotes"] and state["kind"] == intent.WHICH_PAPERS:
        found["notices"].append({"code": "list_by_search"})
    return {"reworded": True, "gathered": _announced(context, found)}


def write(state: State, runtime: Runtime[Collaborators]) -> State:
    context = runtime.context
    if context.chat is None:  # the default model was taken away since the attempt before
        return {"written": None, "reworded": True}
    context.trace("write", model=context.chat.model)
    gathered, instructions = state["gathered"], INSTRUCTIONS.get(state["kind"], "")
    written = writing.write(context, _question(state), gathered["evidence"], instructions, stream=True)
    return {
        "written": written,
        "model": context.chat.model,
        **({} if written else {"gathered": {**gathered, "quotes": []}}),
    }


def check(state: State, runtime: Runtime[Collaborators]) -> State:
    assert state["written"]
    runtime.context.trace("check")
    return {"written": checking.check(runtime.context, state["written"], state["gathered"]["evidence"])}


def finish(state: State, runtime: Runtime[Collaborators]) -> State:
    context, gathered, written = runtime.context, state["gathered"], state.get("written")
    quoted, is_quoted = cited.quote(gathered["quotes"]), bool(gathered["quotes"]) and not written
    notices: list[Notice]
    if written and checking.has_support(written):
        result, notices = written, []
    elif written:
        result, notices = cited.join([quoted, "---", written]), [{"code": "nothing_supported"}]
        context.emit("answer_reset", {})
        context.emit("answer_delta", {"text": result["answer"]})
    elif is_quoted:
        result, notices = quoted, [{"code": "quotations_only"}]
        for index, paragraph in enumerate(result["answer"].split("\n\n")):
            context.emit("answer_delta", {"text": f"\n\n{paragraph}" if index else paragraph})
    else:
        result = cited.uncited("")
        notices = [{"code": "not_found", **gathered["coverage"]}] if gathered["coverage"] else []
    if pending := gathered["coverage"].get("pending"):
        notices.append({"code": "index_pending", "count": pending})
    record = cited.model_record(context, "" if is_quoted else state.get("model"))
    return {
        "answer": result["answer"],
        "outcome": "answered" if result["answer"] else "not_found",
        "citations": result["citations"],
        "claims": result["claims"],
        "nearest": [] if result["answer"] else gathered["nearest"],
        "notices": [*notices, *gathered["notices"], *result["notices"], *record["notices"]],
        "model": record["model"],
        "tokens": record["tokens"],
        "extra": {"quoted": is_quoted},
        # The last checkpoint is kept for good, and needs none of the working.
        "gathered": gathering.nothing(),
        "written": None,
        "history": [],
    }


def _first_step(state: State, runtime: Runtime[Collaborators]) -> str:
    return "understand" if state.get("history") and runtime.context.chat else "gather"


def _after_gathering(state: State, runtime: Runtime[Collaborators]) -> str:
    return "write" if state["gathered"]["quotes"] and runtime.context.chat else _reword_or_finish(state, runtime)


def _after_writing(state: State, runtime: Runtime[Collaborators]) -> str:
    return "check" if state["written"] else _reword_or_finish(state, runtime)


def _reword_or_finish(state: State, runtime: Runtime[Collaborators]) -> str:
    searched_some = state["gathered"]["coverage"].get("searched")
    return "reword" if runtime.context.chat and searched_some and not state.get("reworded") else "finish"


def _question(state: State) -> str:
    """For the model. A follow-up that could not be rewritten brings the earlier question along."""
    question, history = state["question"], state.get("history")
    if history and not state.get("standalone") and (intent.continues(question) or intent.points_back(question)):
        return f"{question} (This follows the question: {intent.earlier_question(history)})"
    return state.get("standalone") or question


def _optional_json(context: Collaborators, system: str, prompt: str) -> dict[str, Any]:
    """A model that cannot keep to the form only costs this step; one that cannot be reached fails the run."""
    try:
        return context.chat.json(system, prompt) if context.chat else {}
    except ChatError as error:
        if error.is_about_the_reply:
            return {}
        raise


def _announced(context: Collaborators, gathered: Gathered) -> Gathered:
    passages = [{name: each.get(name) for name in SHOWN_IN_TRACE} for each in gathered["quotes"]]
    context.emit("evidence", {"passages": passages})
    return gathered if context.chat else {**gathered, "evidence": []}
