package termchat

import (
	"io"
	"os"
	"slices"

	"golang.org/x/term"
)

// terminal returns a stream's file descriptor, and whether it is a terminal.
func terminal(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// interceptCtrlC reads keys all the time, as a raw terminal sends no signal for
// Ctrl-C. What is typed during a reply waits, unseen, for the next prompt.
func interceptCtrlC(keyboard io.Reader, interrupts chan<- os.Signal) io.Reader {
	const ctrlC = '\x03'
	typedAhead := make(chan []byte, 4096)
	reader, writer := io.Pipe()
	go func() {
		defer writer.Close()
		for keys := range typedAhead {
			_, _ = writer.Write(keys)
		}
	}()
	go func() {
		defer close(typedAhead)
		for {
			keys := make([]byte, 256)
			n, err := keyboard.Read(keys)
			if err != nil {
				return
			}
			if !slices.Contains(keys[:n], ctrlC) {
				typedAhead <- keys[:n]
				continue
			}
			select {
			case interrupts <- os.Interrupt:
			default:
			}
		}
	}()
	return reader
}
