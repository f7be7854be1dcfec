package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/model"
)

// A token is at least a byte, so these keep a request within OpenAI's limits of
// 8,192 tokens for an input and 300,000 in all.
const (
	maxEmbedBatch = 32
	maxEmbedBytes = 8000
)

// An embedder adds batches, retries and a timeout to a provider's Embed.
type embedder struct {
	source  model.Embedder
	timeout time.Duration
}

func (e *embedder) Name() string { return e.source.Name() }

func (e *embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, maxEmbedBatch) {
		embedded, err := e.embedBatch(ctx, batch)
		if err != nil {
			return nil, explain(ctx, err, e.Name(), e.timeout)
		}
		vectors = append(vectors, embedded...)
	}
	return vectors, nil
}

func (e *embedder) embedBatch(ctx context.Context, batch []string) ([][]float32, error) {
	input := make([]string, len(batch))
	for i, text := range batch {
		text = strings.ToValidUTF8(text[:min(len(text), maxEmbedBytes)], "")
		input[i] = cmp.Or(strings.TrimSpace(text), "-") // an empty input is refused
	}
	for tries := 0; ; tries++ {
		vectors, err := e.attempt(ctx, input)
		if err == nil || tries == maxRetries || !waitToRetry(ctx, err, tries) {
			return vectors, err
		}
	}
}

func (e *embedder) attempt(ctx context.Context, input []string) (vectors [][]float32, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	err = callProvider(e.Name(), func() (err error) {
		vectors, err = e.source.Embed(ctx, input)
		return err
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, errIdle
	case err != nil:
		return nil, err
	}
	return vectors, checkVectors(vectors, len(input))
}

func checkVectors(vectors [][]float32, want int) error {
	if len(vectors) != want {
		return fmt.Errorf("the provider sent %d embeddings for %d texts", len(vectors), want)
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return errors.New("the provider sent embeddings that are empty or differ in length")
		}
	}
	return nil
}
