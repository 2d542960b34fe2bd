"""What text means as a number, a date or a length of time. Files and frames share this, so that they agree."""
