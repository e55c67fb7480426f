"""PDF to passages, starting from `document`.

Each page yields pieces of text, from its `textlayer` or by `ocr`. They become `lines`, lose their `margins`, are put in
`order`, grouped in `paragraphs`, given `roles` and `headings`, and rejoined and located by `flow`.
"""
