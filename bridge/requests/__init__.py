"""One request type for each operation, which every interface builds and so validates alike."""
