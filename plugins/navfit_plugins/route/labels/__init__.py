"""Results that nobody has labelled: the sheet that grades them, and what the gate is told."""
