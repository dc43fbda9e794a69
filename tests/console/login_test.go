//go:build compat

package console

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/protocol/admin"
	"weir/tests/harness"
)

func TestAUserSeesWhatItsRightsAllow(t *testing.T) {
	const password = "open-sesame"
	b := harness.StartSecured(t, password, "", harness.SASLListener)
	root, ctx := admin.Client{Addr: b.Admin, User: "root", Password: password}, harness.Context(t)
	for _, name := range []string{"orders", "salaries"} {
		_, err := root.CreateTopic(ctx, admin.NewTopic{Name: name, Partitions: 1})
		harness.Must(t, err)
	}
	_, err := root.SetUser(ctx, admin.NewUser{Name: "alice", Password: password})
	harness.Must(t, err)
	_, err = root.AddACLs(ctx, []access.ACL{{
		Principal: "User:alice", Host: "*", Permission: kmsg.ACLPermissionTypeAllow, Operation: kmsg.ACLOperationDescribe,
		Type: kmsg.ACLResourceTypeTopic, Pattern: kmsg.ACLResourcePatternTypeLiteral, Name: "orders",
	}})
	harness.Must(t, err)

	page := openBrowser(t, "alice:"+password+"@"+b.Admin)
	page.see("orders")
	if text := page.run("document.body.innerText"); strings.Contains(text, "salaries") {
		t.Errorf("the list has another's topic:\n%s", text)
	}
	page.click("a[href='#topic?name=orders']")
	page.see("Generations")
	page.click("a[href^='#records']")
	page.see("User:alice has no right to READ")
}
