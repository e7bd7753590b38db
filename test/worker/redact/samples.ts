// What the tests check, and what the fuzz tests and the benchmark cut up for their inputs. `⏎` is a line break.
import { hex, lower, random, upper, uuid } from "./made-up.ts";

/** `´` stands for a backtick, and `＄` for a dollar sign. */
const lines = ({ raw }) =>
  raw[0]
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("＄", "$"));

/** `§` marks where any password is masked, even a plain word. */
export const PASSWORD_PLACES = lines`
const password = process.env.DB_PASSWORD || "§";
const pw = process.env["DB_PASSWORD"] ?? '§';
const password =⏎  process.env.DB ||⏎  "§";
connect(process.env.PGPASSWORD || "§")
const { password = "§" } = options;
password ||= "§"
password ??= "§";
os.getenv("DB_PASSWORD", "§")
os.environ.get('DB_PASSWORD', '§')
os.environ.get(⏎    "DB_PASSWORD",⏎    "§",⏎)
os.environ.get("DB_PASSWORD") or "§"
os.environ.setdefault("DB_PASSWORD", "§")
password = os.getenv("DB", "§")
SECRET_KEY = config("SECRET_KEY", default="§")
parser.add_argument("--password", type=str, default="§")
def connect(user, password="§"):
def connect(password: Optional[str] = "§"):
password: str = Field(default="§")
password = SecretStr("§")
password = """§"""
ENV["DB_PASSWORD"] || "§"
ENV.fetch("DB_PASSWORD", "§")
ENV.fetch("DB_PASSWORD") { "§" }
password: <%= ENV.fetch("DB_PASSWORD") { "§" } %>
:password => "§"
'password' => env('DB_PASSWORD', '§'),
$password = getenv('DB_PASSWORD') ?: '§';
env::var("DB_PASSWORD").unwrap_or("§".into())
const PASSWORD: &'static str = "§";
System.getenv().getOrDefault("DB_PASSWORD", "§")
props.setProperty("password", "§");
dataSource.setPassword("§");
public string Password { get; set; } = "§";
password := "§"
var password = []byte("§")
password <- "§"
echo ＄{DB_PASSWORD:-§}
: "＄{DB_PASSWORD:=§}"
DB_PASSWORD=＄{DB_PASSWORD:-§}
password: ＄{DB_PASSWORD:§}
{{ .Values.password | default "§" }}
$env:DB_PASSWORD = "§"
set DB_PASSWORD=§
set -gx DB_PASSWORD §
setx DB_PASSWORD "§"
{"name": "DB_PASSWORD", "value": "§"}
{⏎  "name": "DB_PASSWORD",⏎  "type": "PLAINTEXT",⏎  "value": "§"⏎}
{\"name\":\"DB_PASSWORD\",\"value\":\"§\"}
{"value": "§", "name": "DB_PASSWORD"}
{ key: 'password', value: '§' }
{"ParameterKey": "DBPassword", "ParameterValue": "§"}
ParameterKey=DBPassword,ParameterValue=§
- name: DB_PASSWORD⏎  value: §⏎- name: PORT
- name: "DB_PASSWORD"⏎  value: "§"
- key: DB_PASSWORD⏎  value: §
- {name: DB_PASSWORD, value: §}
- name: DB_PASSWORD⏎  value: |⏎    §⏎- name: PORT
env {⏎  name  = "DB_PASSWORD"⏎  value = "§"⏎}
variable "db_password" {⏎  type    = string⏎  default = "§"⏎}
master_password      = "§"
<add key="ClearTextPassword" value="§" />
<add value="§" key="Password" />
<property name="db.password" value="§"/>
<property><name>db.password</name><value>§</value></property>
<setting name="Password" serializeAs="String">⏎  <value>§</value>
<key>Password</key>⏎<string>§</string>
<user name="a" password="§"/>
<wsse:Password Type="text">§</wsse:Password>
<password><![CDATA[§]]></password>
<password>⏎  §⏎</password>
ENV DB_PASSWORD §
ENV DB_PASSWORD=§ PORT=1
ENV A=1 \⏎    DB_PASSWORD=§ \⏎    B=2
ARG DB_PASSWORD=§
ARG DB_PASSWORD="§"
#define WIFI_PASSWORD "§"
#  define WIFI_PASS   L"§"
static const char password[] = "§";
const char *password = "§";
DB_PASSWORD ?= §
DB_PASSWORD := §
export DB_PASSWORD += §
DB_PASSWORD = §
password: |⏎  §⏎port: 1
db:⏎  password: >-⏎    §⏎  port: 1
password: § # for now
password: &db §
    - DB_PASSWORD=§
+  password: §
spring.datasource.password=§
auth: { user: "me", pass: "§" }
storePassword "§"
requirepass §
docker login -u me -p § registry.example.com
docker login registry.example.com -u me -p "§"
az login --service-principal -u me -p §
echo § | docker login -u me --password-stdin
docker run -e POSTGRES_PASSWORD=§ postgres
docker exec db mysql -u mysql -p§ shop
mysqldump -h db \⏎  -p'§' shop
sshpass -p § ssh -p 22 host
redis-cli -h cache -a § ping
mongosh -u me -p §
sqlcmd -S db -U sa -P '§'
ldapsearch -x -w § -b dc=example
unzip -P § a.zip
curl -sS -u "me:§" https://example.com
smbclient //host/share -U me%§
openssl pkcs12 -export -passout pass:§
keytool -list -storepass §
htpasswd -bc .htpasswd me §
sqlplus scott/§@db
kubectl create secret generic db --from-literal=password=§
helm install db --set auth.password=§
java -Ddb.password=§ -jar a.jar
gh secret set DB_PASSWORD --body "§"
aws ssm put-parameter --name /shop/db/password --value "§"
["tool", "--password", "§"]
ConvertTo-SecureString "§" -AsPlainText -Force
CREATE USER 'a'@'%' IDENTIFIED BY '§';
create user 'a'@'%' identified by '§';
CREATE ROLE a LOGIN PASSWORD '§';
machine example.com login me password §
machine example.com⏎  login me⏎  password §⏎
Server=db;Database=shop;Uid=sa;Pwd=§;
Driver={SQL Server};UID=sa;PWD={§};
host=db user=me password=§ dbname=shop
jdbc:mysql://db/shop?user=me&password=§&ssl=true
jdbc:sqlserver://db;user=sa;password=§;encrypt=true
jdbc:oracle:thin:scott/§@db:1521/shop
me:§@tcp(db:3306)/shop
mongodb+srv://me:§@cluster.example.com
db:5432:shop:me:§
requests.get(url, auth=("me", "§"))
`;

/** Where a password is masked if it has a digit or a symbol, since a plain word could be code or prose. */
export const MIXED_PASSWORD_PLACES = lines`
The password is §, I think.
user: me pass: §
Log in with password: ´§´
[client]⏎password = §⏎
{ user: me, password: § }
if (password === "§") {
params.put("password", "§");
<entry key="password">§</entry>
`;

/** Where a long random value is masked. */
export const KEY_PLACES = lines`
const key = process.env.API_KEY || "§";
const stripeKey = "§";
const secret = Buffer.from("§", "hex");
TOKEN_GITHUB=§
API_KEY_2=§
api_key = §
apiKey: ´§´
My API key is §.
Use the token § for now
<add key="ApiKey" value="§" />
<string name="maps_api_key">§</string>
<meta-data android:name="com.example.API_KEY" android:value="§"/>
ENV API_KEY §
#define API_KEY "§"
#define API_TOKEN §
API_KEY ?= §
api_key: >⏎  §⏎
api_key:⏎  §⏎
client-key-data: §
{"auths": {"example.com": {"auth": "§"}}}
aws configure set aws_secret_access_key §
npm config set //registry.example.com/:_authToken §
vercel --token §
tool --api-key=§
curl -H "X-Api-Key: §" https://example.com
curl -H 'Ocp-Apim-Subscription-Key: §'
headers.set("X-Api-Key", "§");
proxy_set_header X-Api-Key §;
Authorization: §
Authorization: ApiKey §
headers["Authorization"] = "Token §"
Cookie: session=§
Cookie: theme=dark; _shop=§; lang=en
Set-Cookie: sid=§; Path=/; HttpOnly
curl -b "session=§" https://example.com
curl --cookie 'sid=§' https://example.com
document.cookie = "auth=§; path=/";
requests.get(url, cookies={"session": "§"})
JSESSIONID=§
w.Write([]byte("access_token=§&token_type=bearer"))
.example.com	TRUE	/	TRUE	1893456000	session	§
apiKey: env.API_KEY ? env.API_KEY : "§"
const key = process.env.API_KEY || ´§´;
API_KEY="＄{1:-§}"
flag.String("token", "§", "the token")
- value: §⏎  name: API_KEY
- name: API_KEY⏎  # for now⏎  value: §
#define API_KEY ("§")
private_key: | # old⏎⏎  §
token = r#"§"#
password = <<EOT⏎§⏎EOT
Here is my token:⏎⏎´´´⏎§⏎´´´
gh auth login --with-token <<< §
vault login §
dotnet nuget push a.nupkg -k §
ssh-keygen -N § -f id
curl -u §: https://example.com
tool --key §
https://§@github.com/a/b.git
https://example.com/maps?key=§&q=a
[![a](https://example.com/a.svg?token=§)](https://example.com)
https://a.blob.core.windows.net/b?sv=2024&sig=§
AccountName=a;AccountKey=§;EndpointSuffix=core.windows.net
Endpoint=sb://a/;SharedAccessKeyName=b;SharedAccessKey=§
kind: Secret⏎metadata:⏎  name: db⏎data:⏎  url: §⏎
`;

/** Code, test output and prose that hold no secret. */
export const HARMLESS = lines`
--- PASS: TestE2E_CartTotal (0.01s)
    --- PASS: TestParse/utf8_2 (0.00s)⏎PASS⏎ok  	shop/cart	0.012s
PASS: test_login2.sh
PASS: TestV2S3UploadE2E
# PASS:  12⏎# FAIL:  0
PASS src/auth/password2.test.ts (5.2 s)
PASS : TestQString::utf8()
[PASS] testToken2() (gas: 1234)
tests/test_auth.py::test_password[abc123] PASSED [ 50%]
test auth::token::refresh_v2 ... ok
test_password (tests.Auth2Test.test_password) ... ok
ok 12 - password: rejects 7 characters
✓ token: refreshes after 401 (12ms)
Pass: 120, Fail: 0
pass: 120⏎fail: 0
pass=118 fail=2 skip=0
PASS=0; PASS=$((PASS+1))
PASS="\033[32mok"
{ pass: true, message: () => "" }
{"pass": "12/12", "fail": "0"}
Passed!  - Failed: 0, Passed: 42
All tests pass: ´make check´
These now pass: test_v2_login, test_v2_logout
The tests pass: "e2e-suite"
Second pass: O(n2) again
All 12 pass: ´e2e/cart.spec.ts´
**Pass:** 14/14
optimization_pass = "mem2reg"
Unexpected token: ´}´
SyntaxError: Unexpected token: IDENT_12
Invalid token: expired
Next token: 'identifier2'
The secret: ´useMemo´ caches it.
Here is the secret: 3 retries.
Set the password: ´DB_PASSWORD´ in ´.env´
Fix the token: ´src/auth/token2.ts´
Password: required
my $userpass = "$user:$pass";
machine a login &lt;username&gt; password &lt;password&gt;
ftp://[user[:pass]]@host
return t?.token===119||e.keywordToken===102&&e.name.escapedText==="a"
password = password.decode("UTF-8")
PROXY_SECRET: "Shop-Proxy-Secret", METADATA_TOKEN = "x-aws-ec2-metadata-token"
#define SN_kx_psk "KxPSK"
clientSecret: "***Sensitive***"
Secret: rotated
Password: bcrypt-hashed
Token: expires_in=3600
- pass: e2e-login
token: "blue.500"
const token = "0x6B175474E89094C44Da98b954EedeAC495271d0F"
password: CharSequence
password: /^[a-z0-9]{8,}$/,
secret = x1^x2
authorization: AuthorizationV2
"registry-auth-token": "5.0.2-beta.1"
Enter password: ⏎Access denied
The password is hashed with argon2id.
The password is base64-encoded, and the token is 32-byte.
password: 8-64 characters
Wrong password: 401 Unauthorized
Pass ´fatal´ or 'strict' here, for ´password´ or ´salt´.
the function identified by "repeat"
:param password: the user's password
    password (str): The password.
def connect(user, password=None):
def connect(user, password=None, token=None) -> Conn:
def login(user: str, password: str):
def login(password: str | None = None):
def login(password: Optional[str] = None, secret: bytes = b""):
def f(password=DEFAULT_PASSWORD):
def f(token=settings.TOKEN_V2):
    password: SecretStr
    password: Mapped[str] = mapped_column(String(128))
fn login(password: &str, secret: &[u8; 32]) -> Result<()> {
    secret: [u8; 32],
    token: Option<Vec<u8>>,
    password: Zeroizing<String>
func Login(password string, token *oauth2.Token) error {
func login(password: String) async throws {
fun login(password: CharArray): Boolean
(password: string): void => {}
function f({ password }: { password: string }) {}
  password?: string;
  password: z.string().min(8),
string password = 2;
password VARCHAR(255) NOT NULL,
Password string ´json:"password" db:"password"´
const password = process.argv[2];
const token = tokens[i+1];
const token = header.split(" ")[1];
const token = req.headers.authorization?.split(' ')[1]
const secret = await kms.decrypt(blob2);
const token = process.env.TOKEN || "";
const password = a ? b1 : c2;
type={shown ? "password" : "text"}
case "password": return "lock";
password = sys.argv[1]
password = row[3]
password = parts[1:]
password = line[10:].strip()
password = args.password or getpass()
password = base64.b64decode(s)
password = lambda: None
password = -1
password=$1
PASSWORD="$2"
PASSWORD=$(openssl rand -base64 32)
PASSWORD=´cat file´
TOKEN=＄{TOKEN:-}
: ＄{PASSWORD:?missing}
echo ＄{TOKEN:0:8} ＄{PASSWORD:+set} ＄{PASSWORD:-$OTHER}
password := os.Args[2]
password := r.FormValue("password")
token, err := jwt.Parse(raw2)
password = params[:password]
$password = $_POST['password'];
$token = $matches[1];
char *token = strtok(buf2, ",");
token = (char *)argv[1];
secret = cfg.get(SECTION, 'x')
secret = secrets.token_hex(32)
self.token = token2
connect(⏎    user=user,⏎    password=hashed⏎)
{⏎  user,⏎  password: hashed⏎}
connect(user=u, PASSWORD=pw)
fields = ["password", "email2"]
fields = ("password", "password2")
request.form.get("password", "")
t("password", "Enter a password")
UPDATE users SET password = $1 WHERE token = :token2
UPDATE users SET password = crypt(?, salt)
password: "{{ vault_db_password }}"
password: ＄{{ secrets.DB_PASSWORD }}
password: <%= ENV["DB_PASSWORD"] %>
password: !Ref DbPassword
password: !vault |
password: *default
password = var.db_password
password = "＄{var.prefix}-x"
password = f"{prefix}{n}"
password = "%s:%s" % pair
password: ´＄{a}＄{b}´
password="%PASSWORD%"
API_KEY=your-api-key-here
API_KEY=sk-...
API_KEY=<YOUR_KEY_1>
postgres://user:password@localhost/db
<Input password={form.password2} token={token} />
<string name="password">Password</string>
"password": "Passwort"
"forgotPassword": "Forgot?"
existingSecret: postgres-v2
secretName: tls-2024
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      name: db⏎      key: password
{"name": "password", "type": "string"}
{"name": "max_tokens", "value": "40960000"}
password:⏎  type: string⏎  minLength: 8
password: |⏎other: 1
arn:aws:secretsmanager:us-east-1:123456789012:secret:shop-a1b2c3
ENV DB_PASSWORD $DB_PASSWORD
ARG DB_PASSWORD⏎RUN make
ENV PASSWORD_FILE /run/secrets/db
#define MAX_PASSWORD 128
#define ERR_BAD_TOKEN 0x80090308
#define PASSWORD_PROMPT "Password: "
TOKEN ?= $(shell cat token)
docker run --name mysql -p3306:3306 mysql
docker run --name mongo -p 27017:27017 mongo
docker login -u me --password-stdin registry.example.com
docker build --secret id=npm,src=.npmrc .
mysql -u root -p shop
mysql -V && mkdir -pv out
find /var/lib/mysql -print
ssh -p 2222 host
the machine learning password reset flow
Cookie: theme=dark; lang=en-US
Set-Cookie: session=; Max-Age=0; Expires=Thu, 01 Jan 1970 00:00:00 GMT
Authorization: required
session_id=550e8400-e29b-41d4-a716-446655440000
token_address: "0x6B175474E89094C44Da98b954EedeAC495271d0F"
Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==
SERVER_AUTH = '1.3.6.1.5.5.7.3.1'
commit 4b1d6850e387550fdab836ed7e6dc881de23001b12
`;

/** One key of each shape that is known without a name beside it. */
export const PROVIDER_KEYS = [
  ["A3-", upper(6), "-", upper(11), "-", upper(5), "-", upper(5), "-", upper(5)],
  ["ops_", "eyJ", random(250)],
  ["p8e-", random(32)],
  ["AGE-SECRET-", "KEY-1", upper(58)],
  ["pat", random(14), ".", hex(64)],
  ["LTAI", random(20)],
  ["AKCp", random(69)],
  ["cmVmd", random(59)],
  ["ATATT3", random(186)],
  ["ATBB", random(32)],
  ["sc_", random(10), ".", random(4), ".acc_", lower(12), ".", random(60)],
  ["A3T", upper(17)],
  ["ABSK", random(120)],
  ["bedrock-api-key-", random(120)],
  ["abc8", "Q~", random(34)],
  ["4b1d", random(38)],
  ["CLOJARS_", hex(60)],
  ["v1.0-", hex(24), "-", hex(146)],
  ["dapi", hex(32), "-2"],
  ["dnkey-", lower(26), "-", lower(52)],
  ["dop_v1_", hex(64)],
  ["MT", random(24), ".", random(6), ".", random(38)],
  ["dp.pt.", random(43)],
  ["sl.", random(135)],
  ["duffel_test_", random(43)],
  ["dt0c01.", upper(24), ".", upper(64)],
  ["EZAK", random(54)],
  ["EZTK", random(54)],
  ["EAAM", random(150)],
  ["1234567890123456|", random(27)],
  ["FLWSECK_TEST-", hex(32), "-X"],
  ["FLWSECK_TEST-", hex(12)],
  ["fo1_", random(43)],
  ["fm2_", random(120)],
  ["fio-u-", random(64)],
  ...["ffct", "ft", "imt", "agent", "soat", "dt", "oas", "ptt", "rt"].map((kind) => ["gl", kind, "-", random(25)]),
  ["glpat-", random(30), ".", lower(9)],
  ["glpat-", random(30), ".01.", lower(9)],
  ["GR1348941", random(20)],
  ["eyJrIjoi", random(80)],
  ["glc_", random(40)],
  ["glsa_", random(32), "_", hex(8)],
  ["pat.", random(22), ".", hex(24), ".", random(20)],
  [random(14), ".atlasv1.", random(67)],
  ["HRKU-", "AA", random(58)],
  ["api_org_", random(34)],
  ["ico-", random(32)],
  ["s-s4t2ud-", hex(64)],
  ["ZXlK", "aGJHY2lPaU", random(90)],
  ["lin_api_", random(40)],
  ["live_", hex(35)],
  [hex(32), "-us14"],
  ["key-", hex(32)],
  [hex(32), "-", hex(8), "-", hex(8)],
  ["sk.", "eyJ", random(57), ".", random(22)],
  [random(6), "_", random(29), "_mmk"],
  ["webhook.office.com/", "webhookb2/", uuid, "@", uuid, "/IncomingWebhook/", hex(32), "/", uuid],
  ["NRAK-", upper(27)],
  ["NRII-", random(32)],
  ["NRJS-", hex(19)],
  ["ntn_", random(46)],
  ["API-", upper(26)],
  ["sha256~", random(43)],
  ["pplx-", random(48)],
  ["access-sandbox-", uuid],
  ["pscale_pw_", random(43)],
  ["pscale_tkn_", random(32)],
  ["PMAK-", hex(24), "-", hex(34)],
  ["pnu_", random(36)],
  ["pul-", hex(40)],
  ["rdme_", lower(70)],
  ["tk-us-", random(48)],
  ["xkeysib-", hex(64), "-", random(16)],
  ["sntryu_", hex(64)],
  ["sm_pat_", random(16)],
  ["shippo_live_", hex(40)],
  ["xoxe.", "xoxp-1-", upper(164)],
  ["xoxa-", random(20)],
  ["squ_", hex(40)],
  ["sgp_", hex(16), "_", hex(40)],
  ["sq0atp-", random(22)],
  ["EAAA", random(60)],
  ["sk_prod_", random(24)],
  ["7012345678:", "AA", random(33)],
  ["A".repeat(22), random(20), "%2B", random(70)],
  ["tfp_", random(59)],
  ["s.", random(24)],
  ["hvs.", random(95)],
  ["AQVN", random(36)],
  ["YCM", random(37)],
  ["t1.", random(40), ".", random(86)],
  ["LS0tLS1CRUdJTiB", "SU0EgUFJJVkFU", random(200)],
].map((pieces) => pieces.join(""));

export const ALL_SAMPLES = [
  ...[...PASSWORD_PLACES, ...MIXED_PASSWORD_PLACES].map((place) => place.replace("§", "Xk29fjq1")),
  ...KEY_PLACES.map((place) => place.replace("§", random(32))),
  ...HARMLESS,
  ...PROVIDER_KEYS,
  `-----BEGIN PRIVATE KEY-----\nComment: a\n${random(64)}\n-----END PRIVATE KEY-----`,
  `Authorization: Bearer eyJ${random(20)}.eyJ${random(20)}.${random(43)}`,
  `Basic ${btoa("me:hunter2!")} ghp_${random(36)} sk-${random(48)} [REDACTED:key]`,
];
