"""The word lists of the checks, in English and Chinese."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _counted(text: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * place for place, word in enumerate(text.split())}


NEGATORS = _words(
    "no not never none neither nor cannot without nothing nobody unable fail fails failed failing lack lacks lacked "
    "lacking 不 没有 没 未 无 非 并非 缺乏 未能 无法"
)
# These can say what a negator says: "no effect" is a fair paraphrase of "unchanged" and of "similar".
SOFT_NEGATORS = _words(
    "similar similarly comparable equivalent equal equally same independent independently regardless irrespective "
    "absent absence little few rarely hardly seldom negligible free loss deficient deficiency instead rather only "
    "limited poor poorly prevent prevents prevented dispensable failure null except impossible difficult avoid avoids "
    "avoided excluded exclude missing 相似 相当 相同 难以"
)
NEGATIVE_WORD = re.compile(r"(?:un(?!der|i)|non|in(?:sig|eff|suff|ab|ad|con|act|acc))\w{4}")
NOT_NEGATING = _words("only just least doubt matter") | _words(
    "不同 不仅 不断 不过 不少 不但 不管 不论 不久 非常 非洲 南非 未来 无论 无数 无线"
)

# How an answer introduces a source, and other words that carry none of a claim's content.
FRAMING = _words(
    "according additionally al also although among article author authors based because being between both conclude "
    "concluded concludes demonstrate demonstrated demonstrates describe described describes due during each et "
    "evidence example find finding findings finds found furthermore however include included includes including "
    "indicate indicated indicates instance like may might moreover most must note noted notes observed other overall "
    "paper papers report reported reports researchers result results show showed shown shows so some source sources "
    "specifically state stated states studies study suggest suggested suggests than therefore those through thus "
    "use used uses using very via well whereas while within yes one two "
    "的 了 是 在 和 与 及 或 也 都 而 被 把 对 为 以 于 其 这 那 该 中 有 个 等 并 从 将 之 所 "
    "研究 论文 表明 显示 发现 根据 结果 指出 报告"
)

# Each pair is the two ends of one scale. A word may lie on several.
OPPOSITES = [
    (_words(one), _words(other))
    for one, other in [
        (
            "increase increment rise rose risen raise higher high highest elevate elevation greater greatest more most "
            "larger large largest bigger grow grew gain enhance boost upregulate promote stimulate activate induce "
            "accelerate amplify augment expand exceed above over double stronger longer maximum maximize maximise "
            "improve upward up many 增加 增长 增大 增强 增多 "
            "提高 提升 升高 上升 更高 较高 高于 最高 大于 更多 最大 促进 上调",
            "decrease decrement fall fell fallen lower low lowest reduce reduction less lesser least fewer fewest "
            "smaller small smallest decline drop diminish lose lost loss downregulate inhibit suppress repress "
            "attenuate deplete shrink below under halve weaker shorter minimum minimize minimise impair downward down "
            "few 减少 减小 减弱 降低 下降 更低 较低 低于 最低 小于 更少 最小 抑制 下调",
        ),
        (
            "improve better best good superior outperform benefit beneficial advantage ameliorate alleviate protect "
            "favorable favourable 改善 优于 更好 有利",
            "worsen worse worst bad poor poorer inferior underperform harm harmful disadvantage impair degrade "
            "deteriorate exacerbate aggravate detrimental 恶化 劣于 更差 有害",
        ),
        ("positive 正相关 阳性 正向", "negative inverse 负相关 阴性 负向"),
        (
            "faster fast fastest quick quicker rapid accelerate 更快 加快",
            "slower slow slowest delay decelerate 更慢 减慢",
        ),
        ("before earlier early prior precede 之前", "after later late 之后"),
        ("long longer longest lengthen prolong extend 延长", "short shorter shortest shorten 缩短"),
        ("strong stronger strongest strengthen", "weak weaker weakest weaken"),
        ("cause induce trigger enable allow facilitate promote", "prevent block hinder impede abolish disable"),
        ("old older oldest", "young younger youngest"),
        ("easy easier easiest simple simpler", "hard harder hardest difficult complex"),
        ("common frequent often always", "rare seldom"),
        ("present presence", "absent absence"),
        ("include inclusion", "exclude exclusion"),
        ("accept confirm support", "reject refute contradict"),
        ("succeed success successful 成功", "fail failure 失败"),
        ("same similar identical 相同", "different 不同"),
        ("sensitive susceptible", "resistant"),
        ("majority major", "minority minor"),
        ("wide wider broad broader", "narrow narrower"),
        ("thick thicker", "thin thinner"),
        ("heavy heavier", "lighter"),
        ("warm warmer hot hotter", "cool cooler cold colder"),
        ("cheap cheaper", "expensive costly"),
        ("deep deeper", "shallow shallower"),
        ("upper top", "lower bottom"),
        ("add addition", "remove removal"),
        ("true", "false"),
        ("symptomatic", "asymptomatic"),
        ("safe safer", "dangerous"),
        ("men male boy 男性", "women female girl 女性"),
        ("> ≥", "< ≤"),
    ]
]
NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "dis", "ab", "anti", "de")
OPPOSED_PREFIXES = [("hyper", "hypo"), ("over", "under"), ("up", "down"), ("pre", "post"), ("intra", "inter")]

# Ordinary words that end as the names of drugs do.
NOT_SUBSTANCES = _words(
    "baseline decline determine examine combine machine routine pipeline guideline outline medicine provide "
    "contain remain maintain retain explain domain certain control protocol program problem system detail"
)

# Enough to tell that a sentence in Latin letters is not English.
FUNCTION_WORDS = {
    "en": _words("the of and to in is was were are that with for by a an as on not it this be at from or than"),
    "de": _words("der die das und ist sind nicht von mit den dem ein eine einer bei wurde wurden um im zu auf für"),
    "fr": _words("le la les des du et est sont une dans pour par avec que qui de au aux été chez pas"),
    "es": _words("el la los las del y es son una en para por con que de se un fue"),
    "pt": _words("o os da dos das e é são uma em para por com que de não um foi"),
    "it": _words("il la gli le di del della e è sono una nel nei per con che dei ha"),
    "nl": _words("de het een en van zijn niet met voor werd bij dat op"),
}

NUMBER_WORDS = _counted(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    0,
) | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "K": 1e3, "million": 1e6, "M": 1e6, "billion": 1e9, "B": 1e9}
SCALES |= {"trillion": 1e12, "千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
# These give a number when a source has them, but a claim may use them loosely.
IMPLIED_NUMBERS = (
    {"half": 50, "halved": 50, "一半": 50, "quarter": 25, "single": 1, "dozen": 12, "decade": 10, "tripled": 3}
    | dict.fromkeys(["twice", "double", "doubled", "twofold", "both", "pair"], 2)
    | _counted("first second third fourth fifth sixth seventh eighth ninth tenth", 1)
    | _counted("I II III IV", 1)
    | _counted("January February March April May June July August September October November December", 1)
)
