"""Two pictures: register, measure, decide. It knows no index and no store."""
