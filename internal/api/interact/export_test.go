package interact

// Request lets a test compare the request's fields with their descriptions elsewhere.
type Request = request
