package openai

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/httpchat"
)

const maxEmbeddingsResponse = 32 << 20

type embeddingsRequest struct {
	Model string   `json:"model"`
	Input []string `json:"input"`
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

// Embed implements model.Embedder.
func (p *provider) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	embeddings, err := p.fetchEmbeddings(ctx, texts)
	if err != nil {
		return nil, p.embeddings.Report(err)
	}

	// The sort is stable for servers that leave the index out.
	slices.SortStableFunc(embeddings, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	vectors := make([][]float32, len(embeddings))
	for i, e := range embeddings {
		vectors[i] = e.Vector
	}
	return vectors, nil
}

func (p *provider) fetchEmbeddings(ctx context.Context, texts []string) ([]embedding, error) {
	body, err := p.embeddings.Post(ctx, jsonx.Must(embeddingsRequest{Model: p.Name(), Input: texts}))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxEmbeddingsResponse))
	if err != nil {
		return nil, httpchat.ErrCutOff
	}

	var response struct {
		Data []embedding `json:"data"`
	}
	if err := jsonx.Unmarshal(data, &response); err != nil {
		return nil, httpchat.Malformed(err)
	}
	if len(response.Data) == 0 {
		return nil, httpchat.StreamFailure(data)
	}
	return response.Data, nil
}
