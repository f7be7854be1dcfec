package main

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/turnway/turnway/gateway/tool"
)

var itemSchema = json.RawMessage(`{"type":"object","properties":{"item":{"type":"string"}},"required":["item"]}`)

type itemArguments struct {
	Item string `json:"item"`
}

// A warehouse stands in for your own database.
type warehouse struct {
	mu    sync.Mutex
	stock map[string]int
}

func (w *warehouse) stockTool() tool.Func {
	return tool.Func{Description: "Says how many of an item are left.", Parameters: itemSchema, ReadOnly: true, Run: w.count}
}

// reserveTool is not ReadOnly, so each call waits for a person's review.
func (w *warehouse) reserveTool() tool.Func {
	return tool.Func{Description: "Puts one of an item aside.", Parameters: itemSchema, Run: w.reserve}
}

func (w *warehouse) count(_ context.Context, call tool.Call) (tool.Result, error) {
	var args itemArguments
	if err := json.Unmarshal(call.Arguments, &args); err != nil {
		return tool.Result{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return tool.Result{Output: map[string]int{"left": w.stock[args.Item]}}, nil
}

func (w *warehouse) reserve(_ context.Context, call tool.Call) (tool.Result, error) {
	var args itemArguments
	if err := json.Unmarshal(call.Arguments, &args); err != nil {
		return tool.Result{}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stock[args.Item] == 0 {
		return tool.Result{}, &tool.Failure{Message: "there is none left"}
	}
	w.stock[args.Item]--
	return tool.Result{Output: map[string]string{"reserved": args.Item}}, nil
}
