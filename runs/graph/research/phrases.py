"""The report's own words. They are part of the answer, so they follow the question's language, not the reader's."""

from sources.search.language import CHINESE, ENGLISH, detect

_PHRASES = {
    ENGLISH: {
        "summary": "Summary",
        "disagreements": "Where the papers disagree",
        "gaps": "What was not found",
        "references": "References",
        "paper": "Paper",
        "no_answer": "The papers do not answer this.",
        "task_failed": "This task failed, so the papers may still answer it.",
        "part_failed": "This part could not be written.",
        "no_disagreement": "No disagreement was found among the cited sentences.",
        "not_compared": "Not assessed: quotations alone cannot show it. Compare the sections above.",
        "no_gaps": "Every task found evidence.",
        "silent_papers": "Nothing was found in",
        "not_found": "not found in this paper",
        "failed": "failed",
        "removed": "paper removed",
    },
    CHINESE: {
        "summary": "总结",
        "disagreements": "文献之间的分歧",
        "gaps": "未找到的内容",
        "references": "参考文献",
        "paper": "文献",
        "no_answer": "文献中没有这个问题的答案。",
        "task_failed": "此任务失败，文献中仍可能有答案。",
        "part_failed": "未能写出这一部分。",
        "no_disagreement": "所引句子之间未发现分歧。",
        "not_compared": "未作评估：仅凭引文无法判断，请对照以上各节。",
        "no_gaps": "每项任务都找到了证据。",
        "silent_papers": "以下文献中未找到",
        "not_found": "此文献中未找到",
        "failed": "失败",
        "removed": "文献已移除",
    },
}


def for_question(question: str) -> dict[str, str]:
    return _PHRASES[detect(question)]
