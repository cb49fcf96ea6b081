"""Each format's parser: from text or bytes to records."""
