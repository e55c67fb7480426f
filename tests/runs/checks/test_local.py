"""The sentences here are made up, and model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs import wording
from runs.checks.local import Comparison
from runs.collaborators import infer
from tests.bench import checks as bench

TITLE = "Zorbamab for migraine prevention"
EFFECT = "Zorbamab reduced migraine days by 42.3% in adults and by 17% in children (p < 0.05)."
PATIENTS = "We enrolled 1,318 patients at nine clinics in Norway."
DOSE = "Patients received 0.5 g of zorbamab daily for 24 months."
SLEEP = "Sleep quality did not differ between the groups, and no patient withdrew."
GENE = "Silencing IL-6 in vascular smooth muscle cells increased the expression of KLF4."
BLEU = "Our model outperforms the LSTM baseline on WMT14, reaching 28.4 BLEU with 3.5 days of training."
CHINESE = "治疗组的血压下降了12%，共纳入3万名患者，未发现严重不良反应。"


def reason(claim, *sources):
    finding = Comparison(claim, sources, TITLE).disagreement(infer)
    assert not finding or finding.reason in wording.REASONS
    return finding and finding.reason


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("In adults, zorbamab cut migraine days by 42%.", EFFECT),
        ("According to the study, children had 17 percent fewer migraine days on zorbamab.", EFFECT),
        ("Migraine days fell by about 40% in adults.", EFFECT),
        ("The trial enrolled 1318 patients across 9 Norwegian clinics.", PATIENTS),
        ("The zorbamab trial included more than 1,300 patients.", PATIENTS),
        ("1,318 patients", PATIENTS),
        ("The dose was 500 mg of zorbamab a day, given for two years.", DOSE),
        ("Sleep quality was similar in the two groups.", SLEEP),
        ("There was no difference in sleep quality.", SLEEP),
        ('Sleep quality "did not differ between the groups".', SLEEP),
        ("KLF4 expression rose when IL6 was silenced in VSMCs.", GENE),
        ("The model achieves a BLEU score of 28.4 on WMT14, better than the LSTM baseline.", BLEU),
        ("Training took 3.5 days.", BLEU),
        ("治療組血壓降低了12%，沒有嚴重不良反應。", CHINESE),
        ("该研究在挪威的九家诊所纳入了1318名患者。", PATIENTS),
        ("Blood pressure fell by 12% among 30,000 patients in China.", CHINESE),
        ("Die Zahl der Migränetage sank bei Erwachsenen um 42,3 %.", EFFECT),
        ("В исследовании участвовали 1 318 пациентов.", PATIENTS),
    ],
)
def test_a_fair_paraphrase_passes(models_dir, claim, source):
    assert reason(claim, source) is None


@pytest.mark.parametrize(
    ("claim", "source", "expected"),
    [
        ("Zorbamab reduced migraine days by 43% in adults.", EFFECT, "number"),
        ("Migraine days fell by about 60% in adults.", EFFECT, "number"),
        ("The trial enrolled patients at eight clinics.", PATIENTS, "number"),
        ("Zorbamab reduced migraine days by 17% in adults.", EFFECT, "number_misplaced"),
        ("Patients received 0.5 mg of zorbamab daily.", DOSE, "unit"),
        ("Treatment with zorbamab lasted 24 weeks.", DOSE, "unit"),
        ("We enrolled 1,318 patients at nine clinics in Sweden.", PATIENTS, "name"),
        ("Quellin reduced migraine days by 42.3% in adults.", EFFECT, "name"),
        ("The model outperforms the GRU baseline on WMT14.", BLEU, "name"),
        ("Silencing IL-8 increased the expression of KLF4.", GENE, "number"),
        ("Zorbamab didn't reduce migraine days in children.", EFFECT, "negation"),
        ("Sleep quality differed between the groups, and no patient withdrew.", SLEEP, "negation"),
        ("Zorbamab increased migraine days in adults.", EFFECT, "direction"),
        ("KLF4 expression was lower after silencing IL-6.", GENE, "contradicted"),
        ("The LSTM baseline outperforms our model on WMT14.", BLEU, "contradicted"),
        ("Zorbamab reduced migraine days by 17% in children (p > 0.05).", EFFECT, "direction"),
        ('Sleep quality "was identical in both groups".', SLEEP, "quotation"),
        ("Nausea was the most common side effect.", PATIENTS, "off_topic"),
        ("All patients enrolled at the clinics were volunteers.", PATIENTS, "goes_beyond"),
        ("治疗组的血压上升了12%。", CHINESE, "direction"),
        ("共纳入3万名患者，发现严重不良反应。", CHINESE, "negation"),
        ("冰川的体积持续缩小。", CHINESE, "off_topic"),
        ("该研究纳入了1381名患者。", PATIENTS, "number"),
        ("患者每天服用0.5毫克。", DOSE, "unit"),
        ("Blood pressure fell among 3,000 patients.", CHINESE, "number"),
        ("作者称“sleep was much better in one group”，这是主要结果。", SLEEP, "quotation"),
    ],
)
def test_a_disagreement_is_named(models_dir, claim, source, expected):
    assert reason(claim, source) == expected


def test_a_claim_may_join_several_sources(models_dir):
    claim = "Among 1,318 patients in Norway, zorbamab reduced migraine days by 17% in children."

    assert [reason(claim, PATIENTS, EFFECT), reason(claim, EFFECT)] == [None, "number"]


TEXT = st.lists(st.sampled_from([*'0159.,- %"“万十不<²٣İ', "not", "about", "mg", "twenty", "K", "IL", "higher"])).map(
    "".join
)


@settings(max_examples=400)
@given(TEXT, TEXT)
def test_any_text_can_be_checked_and_agrees_with_itself(claim, source):
    Comparison(claim, [source]).disagreement(None)

    assert Comparison(claim, [source, claim]).disagreement(None) is None


@pytest.mark.corpus
def test_seeded_corruptions_of_real_sentences_are_caught(corpus, models_dir):
    caught = bench.corruptions(bench.english_papers(1), 150)

    assert len(caught) == 5
    assert all(bench.share(each) >= 0.9 for each in caught.values())
    assert bench.share([flag for each in caught.values() for flag in each]) >= 0.95


@pytest.mark.corpus
def test_balanced_accuracy_on_scifact(corpus, models_dir):
    supported, others = bench.agreement(bench.scifact("dev"))

    assert bench.balanced_accuracy(supported, others) >= 0.70
    assert bench.share(supported) <= 0.25
