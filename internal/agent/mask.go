package agent

import (
	"regexp"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
)

// Mask stands for a secret in a reply. Sent back, it means "keep the stored one".
const Mask = "********"

var (
	// asteriskRun matches a mask or most of one, also after a client has percent-encoded it.
	asteriskRun = regexp.MustCompile(`(?:\*|%2[aA]){3}`)
	// asteriskAtEdge matches the last of a mask that was being deleted, but not */* or text/*.
	asteriskAtEdge = regexp.MustCompile(`^\*(?:$|[^/])|[^/]\*$|\s\*[^/]`)
)

// CheckNoMask refuses a secret that holds a mask, or a part of one.
func CheckNoMask(path, value string) error {
	if asteriskRun.MatchString(value) {
		return fault.At(path, "holds asterisks from a mask; send the secret itself")
	}
	return nil
}

// checkEditedMask refuses a value that was made by editing a Mask, as it would put
// asterisks in the place of the stored secret.
func checkEditedMask(path, value, stored string) error {
	const fix = "leave exactly " + Mask + " to keep the stored secret, or replace all of it with the new value"
	switch {
	case value == Mask || value == stored:
		return nil
	case stored == "":
		return CheckNoMask(path, value)
	case asteriskRun.MatchString(value):
		return fault.At(path, "holds a mask that was edited; %s", fix)
	case asteriskAtEdge.MatchString(strings.TrimSpace(value)):
		return fault.At(path, "has an asterisk that may be left from the mask; %s "+
			"(if the asterisk belongs to the new secret, remove the stored one first)", fix)
	}
	return nil
}

// checkEditedURLMasks is checkEditedMask for each part of a URL that can be masked.
func checkEditedURLMasks(address, stored string) error {
	storedParts := urlSecrets(stored)
	for name, value := range urlSecrets(address) {
		if err := checkEditedMask("url", value, storedParts[name]); err != nil {
			return err
		}
	}
	return CheckNoMask("url", strings.ReplaceAll(address, Mask, ""))
}

// urlSecrets returns a URL's secret parameters, under names such as "key=", and its
// user and password under "@".
func urlSecrets(address string) map[string]string {
	secrets := map[string]string{}
	for _, match := range secretParameter.FindAllStringSubmatch(address, -1) {
		secrets[match[1][1:]] = match[2]
	}
	if match := userInfo.FindStringSubmatch(address); match != nil {
		secrets["@"] = match[2]
	}
	return secrets
}
