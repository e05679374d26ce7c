"""Reading what agents did from their transcripts."""
