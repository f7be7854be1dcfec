package stream

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"
)

// newRedisClient reads go-redis's URL forms, with the topology named in the
// scheme and TLS files in the query. Retries stay on, as news may be repeated.
func newRedisClient(address string) (redis.UniversalClient, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		// The parser's own error would quote the password.
		return nil, errors.New("the URL is malformed; write it as redis://[user:password@]host:port")
	}

	var topology string
	u.Scheme, topology, _ = strings.Cut(u.Scheme, "+")
	tlsConfig, err := takeTLSOptions(u)
	if err != nil {
		return nil, err
	}

	switch topology {
	case "":
		o, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		o.TLSConfig = tlsConfig
		o.DialTimeout = redisTimeout
		o.ReadTimeout = redisTimeout
		o.ContextTimeoutEnabled = true
		return redis.NewClient(o), nil
	case "sentinel":
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		if o.MasterName == "" {
			return nil, errors.New("a Sentinel URL needs ?master_name=")
		}
		o.TLSConfig = tlsConfig
		o.DialTimeout = redisTimeout
		o.ReadTimeout = redisTimeout
		o.ContextTimeoutEnabled = true
		return redis.NewFailoverClient(o), nil
	case "cluster":
		o, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		o.TLSConfig = tlsConfig
		o.DialTimeout = redisTimeout
		o.ReadTimeout = redisTimeout
		o.ContextTimeoutEnabled = true
		return redis.NewClusterClient(o), nil
	}
	return nil, fmt.Errorf(
		"unknown scheme %s+%s; use redis, redis+sentinel or redis+cluster, or rediss for TLS", u.Scheme, topology)
}

// takeTLSOptions removes ca_file, cert_file and key_file from u's query, and
// returns the configuration of a rediss URL.
func takeTLSOptions(u *url.URL) (*tls.Config, error) {
	query := u.Query()
	if u.Scheme != "rediss" {
		if query.Has("ca_file") || query.Has("cert_file") {
			return nil, errors.New("ca_file and cert_file are for TLS; begin the URL with rediss")
		}
		return nil, nil
	}

	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: take("skip_verify") == "true"}

	path := take("ca_file")
	if path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", path)
		}
	}

	cert := take("cert_file")
	key := take("key_file")
	if cert != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}

	u.RawQuery = query.Encode()
	return config, nil
}

// refused tells a refusal, which will not pass, from an outage, which may.
func refused(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	busy := redis.IsLoadingError(err) || redis.IsClusterDownError(err) ||
		redis.IsMasterDownError(err) || redis.IsMaxClientsError(err)
	if answered && !busy {
		return true
	}

	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plaintext := errors.AsType[tls.RecordHeaderError](err)
	op, failed := errors.AsType[*net.OpError](err)
	tlsAlert := failed && op.Op == "remote error"
	return untrusted || plaintext || tlsAlert
}
