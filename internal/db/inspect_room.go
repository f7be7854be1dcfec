package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// CheckRoom fails if the database has too little room to take turns. It leaves nothing behind.
func (i *Inspection) CheckRoom(ctx context.Context) error {
	if i.postgres {
		return i.tryRoomPostgres(ctx, minRoom)
	}

	pageSize, sizeErr := i.pragma("page_size")
	pages, countErr := i.pragma("page_count")
	freePages, freeErr := i.pragma("freelist_count")
	if err := errors.Join(sizeErr, countErr, freeErr); err != nil {
		return err
	}

	path := i.reserve.database
	onlyInLog := max(0, pages*pageSize-fileSize(path))
	growth := max(0, minRoom-freePages*pageSize)
	if limit := fileSizeLimit(); pages*pageSize+growth > limit {
		return fmt.Errorf("this process may write files of only %d bytes: %w", limit, syscall.EFBIG)
	}
	if growth > 0 {
		growth += i.reserve.owed()
	}
	logGrowth := max(0, minRoom-fileSize(path+"-wal"))
	return tryRoomBeside(path, onlyInLog+growth+logGrowth)
}

// CheckRoomFor fails if a new SQLite database at this path would have too little room.
func CheckRoomFor(path string) error { return tryRoomBeside(path, 2*minRoom) }

// tryRoomBeside makes a file of this size in the folder of another, and removes it.
func tryRoomBeside(path string, bytes int64) error {
	if bytes == 0 {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".turnway-trial-*")
	if err != nil {
		return err
	}
	return errors.Join(allocate(file, 0, bytes), file.Close(), os.Remove(file.Name()))
}
