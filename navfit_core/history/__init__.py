"""`navfit history`: the revisions of a baseline, or a series of reports, as points and trends."""
