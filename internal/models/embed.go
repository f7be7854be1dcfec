package models

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A token is at least a byte, so these keep a request within OpenAI's limits of
// 8,192 tokens for an input and 300,000 in all.
const (
	maxEmbedBatch    = 32
	maxEmbedInput    = 8000
	maxEmbedResponse = 32 << 20
)

type embedder struct{ *endpoint }

func (e *embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, maxEmbedBatch) {
		input := make([]string, len(batch))
		for i, text := range batch {
			text = strings.ToValidUTF8(text[:min(len(text), maxEmbedInput)], "")
			input[i] = cmp.Or(strings.TrimSpace(text), "-") // an empty input is refused
		}
		got, err := e.attempt(ctx, input)
		for tries := 0; err != nil && pause(ctx, err, tries); tries++ {
			got, err = e.attempt(ctx, input)
		}
		if err != nil {
			return nil, e.explain(ctx, err)
		}
		vectors = append(vectors, got...)
	}
	return vectors, nil
}

func (e *embedder) attempt(ctx context.Context, input []string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, e.idle)
	defer cancel()
	body, err := e.post(ctx, jsonx.Must(struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{e.Name(), input}))
	var data []byte
	if err == nil {
		defer body.Close()
		data, err = io.ReadAll(io.LimitReader(body, maxEmbedResponse))
		if err != nil {
			err = errCutOff
		}
	}
	if err != nil {
		if ctx.Err() != nil {
			err = errIdle
		}
		return nil, err
	}
	return decodeEmbeddings(data, len(input))
}

func decodeEmbeddings(data []byte, count int) ([][]float32, error) {
	type entry struct {
		Index     int       `json:"index"`
		Embedding []float32 `json:"embedding"`
	}
	var response struct {
		Data []entry `json:"data"`
	}
	if err := jsonx.Unmarshal(data, &response); err != nil {
		return nil, malformed(err)
	}
	if len(response.Data) == 0 {
		return nil, streamFailure(data)
	}
	if len(response.Data) != count {
		return nil, &failure{text: fmt.Sprintf("the provider sent %d embeddings for %d texts", len(response.Data), count)}
	}
	// The sort is stable for servers that leave the index out.
	slices.SortStableFunc(response.Data, func(a, b entry) int { return cmp.Compare(a.Index, b.Index) })
	vectors := make([][]float32, count)
	for i, e := range response.Data {
		vectors[i] = e.Embedding
		if len(e.Embedding) == 0 || len(e.Embedding) != len(vectors[0]) {
			return nil, &failure{text: "the provider sent embeddings that are empty or differ in length"}
		}
	}
	return vectors, nil
}
