package channels

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/transport"
)

const (
	// downloadTimeout keeps a webhook with images inside the 15 seconds that services allow.
	downloadTimeout = 10 * time.Second
	maxImages       = 10
)

// attachmentKind names what came with a message, preferring what is not an image. It is "" if nothing did.
func attachmentKind(message channel.Inbound) (kind string) {
	for _, attachment := range message.Attachments {
		if kind == "" || attachment.Kind != channel.KindImage {
			kind = cmp.Or(attachment.Kind, "file")
		}
	}
	return kind
}

// keepImages copies the message's images, since the services' own URLs need credentials
// and expire. unreadable is the kind of an attachment that the agent does not get, or "".
func (a *arrival) keepImages(ctx context.Context) (urls []string, unreadable string) {
	downloadCtx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	downloader, canDownload := a.channel.adapter.(channel.Downloader)

	for _, attachment := range a.message.Attachments {
		if attachment.Kind != channel.KindImage || !canDownload || len(urls) == maxImages {
			unreadable = cmp.Or(attachment.Kind, "file")
			continue
		}
		var url string
		err := a.catchPanic(func() error {
			content, err := a.download(downloadCtx, downloader, attachment)
			if err == nil {
				url, err = a.Images.KeepImage(ctx, a.session.Head.ID, content)
			}
			return err
		})
		if err != nil {
			a.Logger.Warn("an image that a user sent could not be kept", "channel", a.channel.ID, "error", transport.WithoutURL(err))
			unreadable = channel.KindImage
			continue
		}
		urls = append(urls, url)
	}
	return urls, unreadable
}

func (a *arrival) download(ctx context.Context, from channel.Downloader, attachment channel.Attachment) ([]byte, error) {
	file, err := from.Download(ctx, attachment)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(a.MaxImageBytes)+1))
	if len(content) > a.MaxImageBytes {
		return nil, fmt.Errorf("the file is over %d MB", a.MaxImageBytes>>20)
	}
	return content, err
}
