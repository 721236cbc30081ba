"""Programs for running, checking and stressing the service stack from a checkout."""
