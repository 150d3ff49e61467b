package prometheus

import "time"

// RetryAtOnce spares the tests of faults their waits.
func (s *Source) RetryAtOnce() { s.client.backoff = time.Millisecond }
