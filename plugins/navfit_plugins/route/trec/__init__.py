"""Relevance judgements and the runs that answer them: TREC text and BEIR folders."""
