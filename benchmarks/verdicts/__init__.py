"""Whether verdicts and confidences can be trusted: on labelled pairs, and on open sets."""
