"""The engine for trees: span scores, CKY and the TreeLSTM."""
