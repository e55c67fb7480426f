"""Does a sentence agree with what it cites? Plain text in, findings out."""
