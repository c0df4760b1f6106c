package githubtest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing/iotest"
	"time"
)

// Fault is a way for one request to go wrong.
type Fault string

// The faults. "After" means that the request has taken effect.
const (
	None           Fault = ""
	ErrorBefore    Fault = "503 before"
	ErrorAfter     Fault = "502 after"
	DropBefore     Fault = "dropped before"
	DropAfter      Fault = "dropped after"
	CutShort       Fault = "half an answer"
	SecondaryLimit Fault = "429 with Retry-After"
	PrimaryLimit   Fault = "403 for a minute"
	LongLimit      Fault = "403 for an hour"
	Starter        Fault = "starter asset"  // on any request but an upload, a 502
	Corrupt        Fault = "changed upload" // on any request but an upload, nothing
	Stall          Fault = "no answer"
)

func (s *Server) serveWith(fault Fault, w http.ResponseWriter, r *http.Request) {
	upload := r.URL.Query().Has("name")
	switch fault {
	case None:
		s.route(w, r)
	case Corrupt:
		if upload {
			_, _ = io.CopyN(io.Discard, r.Body, 1)
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader([]byte{0}), r.Body))
		}
		s.route(w, r)
	case Starter:
		if upload {
			_, _ = io.Copy(io.Discard, r.Body)
			r.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
			s.route(httptest.NewRecorder(), r)
		}
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	case ErrorBefore:
		http.Error(w, "<html>Service Unavailable</html>", http.StatusServiceUnavailable)
	case ErrorAfter:
		s.route(httptest.NewRecorder(), r)
		fail(w, http.StatusBadGateway, "Server Error")
	case DropBefore:
		panic(http.ErrAbortHandler)
	case DropAfter:
		s.route(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case CutShort:
		whole := httptest.NewRecorder()
		s.route(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case SecondaryLimit:
		w.Header().Set("Retry-After", "90")
		fail(w, http.StatusTooManyRequests, "You have exceeded a secondary rate limit")
	case PrimaryLimit:
		exhausted(w, time.Minute)
	case LongLimit:
		exhausted(w, time.Hour)
	case Stall:
		<-r.Context().Done()
	}
}

func exhausted(w http.ResponseWriter, wait time.Duration) {
	now := time.Now()
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	w.Header().Set("X-RateLimit-Remaining", "0")
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(now.Add(wait).Unix(), 10))
	fail(w, http.StatusForbidden, "API rate limit exceeded")
}
