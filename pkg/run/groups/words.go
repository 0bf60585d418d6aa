package groups

import "strings"

// A change to these words, or to any rule of Mask, gives some errors new groups, which start as open and new.
var (
	// stackStarts are those of Go, .NET and Ruby. Python's, Java's and JavaScript's are gone before a message gets here.
	stackStarts = []string{"\ngoroutine ", "\n   at ", "\n\tfrom "}

	namesWithDigits = set(`s3 ec2 k8s utf-8 utf8 utf-16 base64 x509 oauth2 http2 ipv4 ipv6 md5 sha1 sha256 urllib3 boto3 psycopg2 sqlite3
		int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64`)

	// units and dateWords are part of the number beside them.
	units     = set(`ns us ms s sec secs second seconds min mins minute minutes h hour hours day days b byte bytes kb mb gb tb kib mib gib tib am pm utc gmt`)
	dateWords = set(`jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august september october november december
		mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday`)

	// endings are those of files and hosts.
	endings = set(`txt md csv tsv json jsonl yaml yml toml xml html pdf doc docx xls xlsx pptx png jpg jpeg gif svg wav zip gz tar log tmp db sql parquet
		py js mjs ts tsx jsx go rs java rb php sh com org net edu gov io ai dev app co cloud local internal de fr uk jp cn ru br`)

	// things are followed by their ids.
	things = set(`user customer account member order booking reservation ticket invoice payment session thread request job item product sku reference
		organization org project bucket`)

	// A quoted name after beforeNames or before afterNames is one in a program or a schema.
	beforeNames = set(`attribute column relation table constraint index named module package argument parameter property reading setting field function
		method class type tool variable`)
	afterNames = set(`object objects`)

	// tellingKeys have values that say what went wrong.
	tellingKeys = set(`error err errors message msg detail details reason cause description desc title code status type exception`)

	// Any short number after beforeCodes is a code, as is one after beforeCodeWord and "code" or "status".
	beforeCodes    = set(`errno winerror sqlstate signal exitcode returncode exit_code error_code errorcode`)
	beforeCodeWord = set(`exit error with return response http status`)

	// A number that is a status of HTTP is taken for one after these.
	beforeStatus = set(`http https returned responded response answered replied received failed
		fehler fehlercode statuscode erreur statut código codigo estado erro errore codice stato fout foutcode błąd kod hata kodu ошибка ошибки код кодом статус`)
	beforeStatusUnspaced = []string{"错误", "錯誤", "码", "碼", "状态", "返回", "エラー", "コード", "ステータス", "오류", "코드", "상태"}
)

func set(words string) map[string]bool {
	has := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		has[word] = true
	}
	return has
}
