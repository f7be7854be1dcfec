package config_test

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/config"
)

func TestABackEndMayUseOrdinaryGoTypes(t *testing.T) {
	type region string
	type pool struct {
		Min int `json:"min"`
		Max int `json:"max"`
	}
	type settings struct {
		Seed    int64             `json:"seed"`
		Port    uint16            `json:"port"`
		TopP    float32           `json:"topP"`
		Wait    time.Duration     `json:"wait"`
		Address netip.Addr        `json:"address"`
		Hosts   map[region]string `json:"hosts"`
		Pool    *pool             `json:"pool"`
	}
	file := write(t, `models: {default: {provider: own,
  seed: 5, port: 8080, topP: 0.5, wait: 5s, address: 10.0.0.1, hosts: {eu: 1}, pool: {max: 9}}}`)
	c, err := config.Load(config.Options{File: file})
	if err != nil {
		t.Fatal(err)
	}

	defaults := &pool{Min: 1, Max: 2}
	got := settings{Pool: defaults}
	want := settings{
		Seed:    5,
		Port:    8080,
		TopP:    0.5,
		Wait:    5 * time.Second,
		Address: netip.MustParseAddr("10.0.0.1"),
		Hosts:   map[region]string{"eu": "1"},
		Pool:    &pool{Min: 1, Max: 9},
	}
	if err := c.Models["default"].Rest(&got); err != nil || !reflect.DeepEqual(got, want) || defaults.Max != 2 {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}
