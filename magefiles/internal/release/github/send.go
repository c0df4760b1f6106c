package github

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// idleSeconds is how long a request may move no bytes. A limit on the whole would cut off a slow upload.
const idleSeconds = 120

var errStalled = errors.New("the connection stalled")

// send makes one request. The network's faults, then or while the body is read, come back as transient.
func (c *Client) send(client *http.Client, request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	idle := max(idleSeconds*c.Second, 2*time.Second)
	timer := time.AfterFunc(idle, func() { cancel(errStalled) })
	alive := func() { timer.Reset(idle) }
	done := func() { timer.Stop(); cancel(nil) }

	request = request.WithContext(ctx)
	if request.ContentLength > 0 {
		request.Body = watchedBody{request.Body, alive, func() {}}
	}
	response, err := client.Do(request)
	if err != nil {
		done()
		// url.Error spells out the address, and a download's holds a signature.
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		err = fmt.Errorf("no answer from %s: %w", request.URL.Host, err)
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, fmt.Errorf("%w. Check the clock, and behind a proxy set SSL_CERT_FILE", err)
		}
		return nil, Transient(err)
	}
	response.Body = watchedBody{response.Body, alive, done}
	return response, nil
}

// watchedBody calls alive after each read, and done when it is closed.
type watchedBody struct {
	io.ReadCloser
	alive, done func()
}

func (w watchedBody) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.alive()
	if err != nil && !errors.Is(err, io.EOF) {
		err = Transient(fmt.Errorf("the transfer broke off: %w", err))
	}
	return n, err
}

func (w watchedBody) Close() error {
	defer w.done()
	return w.ReadCloser.Close()
}
