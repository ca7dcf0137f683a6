//! Values are built at run time, so that no scanner trips on this file.

use super::shapes::TOKEN_SHAPES;
use super::*;

fn random(length: usize) -> String {
    "Q7mZ2xK9vB4nT6wL".chars().cycle().take(length).collect()
}

#[test]
fn every_prefix_is_masked() {
    for shape in TOKEN_SHAPES {
        for prefix in shape.prefixes {
            let dots = if *prefix == "eyJ" { ".ab.cd" } else { "" };
            let text = format!("one\nuse {prefix}{}{dots}.", random(shape.length));
            assert_eq!(mask(&text), format!("one\nuse [masked {}].", shape.kind));
            assert_eq!(find(&text)[0].line, 2);
        }
    }
}

#[test]
fn named_values_are_masked() {
    for template in [
        "DB_PASSWORD=§",
        "export API_TOKEN='§'",
        "password: §",
        r#"{"client_secret": "§"}"#,
        r#"{\"apiKey\":\"§\"}"#,
        "postgres://app:§@db:5432/x",
        "redis://:§@cache",
        "mysql --password §",
        "my password is §",
        "Authorization: Bearer §",
        "aws_secret_access_key = §",
        "Server=a;Pwd=§;",
        "https://a.test/?access_token=§",
        "password => \"§\"",
        "curl -u admin:§ https://a.test",
        "mysql -u root -p§ db",
        "sshpass -p § ssh x",
        "<password>§</password>",
        "machine a.test login me password §",
        "https://§@a.test/b",
        "https://a.test/b?sv=1&sig=§",
        "MAPS_KEY=§",
        "\"auth\": \"§\"",
        "Cookie: session=§",
        "pass: §",
        "DBPASS=§",
        "**Password:** §",
        "| password | § |",
        "|**Admin password**|`§`|",
        "| User | Password |\n|---|:-:|\n| ann | none |\n| bob | § |",
        "Host | Password (staging) | Notes\r\n--- | --- | ---\r\na \\| b | `§` (new) | x",
        "> | Service | API key |\n> |-|-|\n> | maps | § |",
        "| Name | Meaning | Value |\n|---|---|---|\n| `DB_PASSWORD` | For the app | § |",
        "## Password\n\n§\n",
        "### Password for the staging database\n\nAsk first.\n\n```text\n§\n```",
        "Admin password\n---\n`§`",
        "**Root password**\n\n    §",
        "# Passwords\n\n- user: ann\n- **staging:** §",
        "## Test credentials\n\nann@a.test / §",
        "USER: ann\nPASS: §",
        "CREATE USER a WITH PASSWORD '§';",
        "IDENTIFIED BY '§'",
        "const password: string = \"§\"",
        "let api_key: &str = \"§\";",
        "setPassword(\"§\")",
        "JWT_SECRET_PROD=§",
        "API_KEY_2=§",
        "ENV DB_PASSWORD §",
        "client-key-data: §",
        "privateKey: \"§\"",
        "define('DB_PASSWORD', '§');",
        "- name: DB_PASSWORD\n  value: §",
        "the API key is §",
        "<add key=\"Password\" value=\"§\"/>",
        "AWS_SECRET_ACCESS_KEY=/§/a",
        "https://a.test/?page_token=1&password=§",
        "postgres://app:a/§@db/x",
        "DB_PASSWORD=a;b,§",
        "here is my key §",
        "the token for staging: `§`.",
        "password:\n§",
        "const apiKey = process.env.KEY || \"§\";",
        "auth=(\"ann\", \"§\")",
        "Set-Cookie: connect.sid=§; Path=/",
        "gh secret set DEPLOY --body §",
        "vault login §",
        "Cookie: PHPSESSID=§; a=b",
        "TOKEN_GITHUB=§",
        "sql.Open(\"mysql\", \"app:§@tcp(db:3306)/shop\")",
        r#""Authorization": "Basic §==""#,
        "{'Authorization': 'token §'}",
        "Authorization: §",
        "Authorization: ApiKey §",
        "aws configure set aws_secret_access_key §",
        "gh secret set API_KEY --body §",
        r#"os.getenv("API_KEY", "§")"#,
        r#"secret = b"§""#,
        r#"password = """§""""#,
        r#""password": "ab1\"§""#,
        "DB_PASSWORD='{§'",
        "DB_PASSWORD=ab(§",
        "API_KEY_OPENAI=§",
        "curl -uadmin:§ a.test",
        "curl -u §: a.test",
        "https://§:x-oauth-basic@a.test",
        "https://§:@a.test",
        "%22ghp_§",
        r#"\u003dghp_§"#,
        "password: |\n  §",
        "curl a.test \\\n  -u admin:§",
        "\u{1b}[1;32mghp_§\u{1b}[0m",
    ] {
        let masked = mask(&template.replace('§', &random(24))).into_owned();
        assert!(masked.contains(MASK_OPENING) && !masked.contains(&random(4)), "{masked}");
        assert_eq!(find(&masked), [], "{masked}");
    }
    for text in [
        "PASSWORD=hunter2",
        "PASS=hunter2",
        "| User | Pass |\n|---|---|\n| ann | hunter22 |",
        "| Login | Password |\n|-|-|\n| `ann` | `green_tea` |",
        "## 🔑 Default password:\n```\nshop-admin-2026\n```",
        "- **Password:** `otter-mango-paper-lantern`",
        "password: Sunshine!",
        "| User | Password |\n|---|---|\n| ann | swordfish |",
        "| Host | Password |\n|---|---|\n| db | Winter2026! |",
        "## Wi-Fi password\n\notter-mango-paper-lantern",
        r#"{"name": "DB_PASSWORD", "value": "hunter2"}"#,
        "password = \"correct horse battery\"",
        "PGPASSWORD=swordfish psql",
        "ftp://a:p@ss@host",
        "password: swordfish",
        "DB_PASSWORD=abc12",
        "DB_PASSWORD=my.secret1",
        "DB_PASSWORD=%Zk39dkqp",
        "MYSQL_PASSWORD: CorrectHorseBattery",
        "setx DB_PASSWORD hunter22",
        "set -gx DB_PASSWORD hunter22",
        "keytool -storepass hunter22",
        "Passwort: hunter22",
        "DB_PW=hunter22",
        "DB_PASSWORD_READONLY=hunter22",
        "PASSWORD_DB=hunter22",
        "mysql -u root -pSecret:1234",
        "sshpass -p 1234:5678 ssh x",
        "mongosh -p Zebra:2024",
        "psql --password Sunshine!",
        "my password is sunshine!",
        "create user ann\n  identified by hunter22;",
        "IDENTIFIED BY hunter22",
        "echo hunter22 | docker login -u ann --password-stdin",
        "create user ann identified by hunter22;",
        "requirepass hunter22",
        "Пароль: hunter22",
        "密码：hunter22",
    ] {
        assert!(mask(text).contains("[masked password]"), "{text}");
    }
}

#[test]
fn a_private_key_is_masked_with_or_without_its_end() {
    let key = format!("-----BEGIN RSA {0} KEY-----\n{1}\n{1}\n", "PRIVATE", random(64));
    assert_eq!(
        mask(&format!("{key}-----END RSA {} KEY-----\nafter", "PRIVATE")),
        "[masked private key]\nafter"
    );
    assert_eq!(mask(&format!("{key}and then")), "[masked private key]\nand then");
    assert_eq!(mask(&key.replace('\n', "\\n")), "[masked private key]");
    let whole = format!("{key}-----END RSA {} KEY-----", "PRIVATE");
    for (text, mark) in [(&whole, "-"), (&key, "-"), (&key, "> "), (&key, "  12\t")] {
        let marked: Vec<_> = text.lines().map(|line| format!("{mark}{line}")).collect();
        assert_eq!(mask(&marked.join("\n")), format!("{mark}[masked private key]"));
    }
    let encrypted = key.replacen('\n', "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n", 1);
    assert_eq!(mask(&encrypted), "[masked private key]\n");
}

#[test]
fn look_alikes_pass() {
    for text in [
        "commit e25e68145898fbdce342e81ad01d1e46476c939c",
        "id 0bf330ca-4b44-46d7-8958-64bdff055147",
        "AbstractSingletonProxyFactoryBeanConfigurationLoader",
        "the task-queue-consumer-group-rebalance-listener and sk-learn-pipeline-for-v2-models",
        "password = os.environ[\"DB_PASSWORD\"]",
        "password: ${DB_PASSWORD}",
        "PASSWORD=$DB_PASS",
        "password: Option<String>",
        "password: string",
        "password=db_password",
        "password = self.password",
        "token = get_token()",
        "max_tokens: 4096",
        "--- PASS: TestBasket/case_2 (0.01s)",
        "    --- PASS: TestS3PutV2/Q7mZ2xK9vB4nT6wLQ7mZ2xK9\n",
        "PASS: test_login.py::test_2fa",
        "TestLogin/wrong_password: login_test.go:42: got 401",
        "| Build | PASS | 09.1-SUMMARY |",
        "mutation SignIn($email: String!, $password: String!) { ok }",
        "input Login {\n  email: EmailAddress!\n  password: Credential!\n}",
        "password: NonEmptyString!",
        "['password' => 'required|min:8|confirmed', 'new_password' => 'min:8']",
        "$password = $this->secret('Yours?');",
        "![Authorization screen](data:image/png;base64,Q7mZ2xK9vB4nT6wLQ7mZ2xK9vB4nT6wL)",
        "parsed session path=/var/folders/jc/p0flb9dx5x3bck7thdb0wfxr0000gn/T/a",
        "## Secrets\n\n- `CERTIFICATE_P12_BASE64`",
        "- DB_PASSWORD= #optional",
        "-e MONGO_HOST=db -p 3478:3478/udp",
        "WWW-Authenticate: Bearer resource_metadata=\"a\"",
        "`password`：登录时使用的密码",
        "- **Password:** `shop-staging-database-secret`",
        "| User | Password |\n|---|---|\n| ann | Same |\n| bob | 1Password |",
        "a.test/go-password v0.2.0 h1:Q7mZ2xK9vB4nT6wLQ7mZ2xK9vB4nT6wLQ7mZ2xK9vB4=",
        "js-token: sha512-Q7mZ2xK9vB4nT6wLQ7mZ2xK9vB4nT6wLQ7mZ2xK9vB4==",
        "checksum/secret: e25e68145898fbdce342e81ad01d1e46476c939c",
        "signed with key SHA256:Q7mZ2xK9vB4nT6wLQ7mZ2xK9vB4nT6wLQ7mZ2xK9vB4",
        "\"@inquirer/password\": \"^5.0.10\"",
        "| User | Password |\n|---|---|\n| ann | in the vault |\n| bob | <yours> |\n| cy | unknown |",
        "| Column | Type |\n|---|---|\n| password | VARCHAR(255) |",
        "| Token | Use |\n|---|---|\n| color-gray-100 | Borders |",
        "## Passwords\n\nThey are hashed.\n\n- Algorithm: PBKDF2+SHA256\n- argon2id",
        "## Credentials\n\n- Username: admin2026\n- ann@a.test",
        "token: CancellationToken",
        "api_key=your-key-here",
        "the password is hashed with argon2",
        "Bearer authentication",
        "the token SECPKCS12TargetTokenAllCAs",
        "the token in e25e68145898fbdce342e81ad01d1e46476c939c",
        "secret EVP_PKEY_CTX_set_rsa_pss_keygen_mgf1_md",
        "secret: /run/secrets/db1",
        "postgres://user:password@localhost/db",
        "https://host:8080/a@b",
        "ssh://git@host:22/x",
        "if password == other123 {",
        "\"password\": \"Enter a password\"",
        "token: sha256sum",
        "ask('Password: ', out, 'x')",
        "access_secret = parser.get(CREDENTIALS_FILE_VERSION)",
        "private_key: ed25519.Ed25519PrivateKey",
        "DB_PASSWORD: SecretStr",
        "password: argon2id",
        "The password is SHA-256 hashed",
        "password: required|min:8",
        "\"password\": \"string\"",
        "secret: my-app-tls-2024",
        "next_page_token=abc12345",
        "connect(password=passwd_in)",
        "login(password=userPassword)",
        "f(api_key=apiKeyV2)",
        "first_pass=results",
        "render_pass = \"shadow\"",
        "password: !vault |",
        "password: process.env.DB_PASS!",
        "the token is 2026-12-31T10:00:00Z",
        "use the Bearer OAuth2-style header",
        "ASIAPACIFICSOUTHEAST1",
        "sk-SK-translation-Bundle-File",
        "http://localhost:3000?email=a@b.c",
        "https://x-access-token:$GH_TOKEN@a.test",
        "postgres://app:DB_PASSWORD@h",
        "docker://alpine:3.8@sha256:ab12",
        "/etc/passwd:root:x:0:0",
        "\"forgotPassword\": \"Forgot?\"",
        "password: \"パスワード\"",
        "secret: arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCdEf",
        "private_key = \"keys/id_ed25519\"",
        "password = password1 + salt",
        "POSTGRES_PASSWORD: postgres",
        "mysql -P3306 -p shop",
        "docker run --name mongo -p 27017:27017 mongo",
        "an order is identified by uuid_v4, a user by sha256sum",
        "the password is rotated!",
        "echo \"$TOKEN\" | docker login --password-stdin",
        "docker run -u 1000:1000 -p 8080:80 x",
        "KEY=e25e68145898fbdce342e81ad01d1e46476c939c",
        "session: 0bf330ca-4b44-46d7-8958-64bdff055147",
        "key: AbstractSingletonProxyFactoryBeanConfigurationLoader",
        "the public key Q7mZ2xK9vB4nT6wLQ7mZ2xK9",
        "key: ssh-ed25519 Q7mZ2xK9vB4nT6wLQ7mZ2xK9",
        "on tokens and the token https://a.test/d/Q7mZ2xK9vB4nT6wLQ7mZ2xK9",
        "set password length to 12",
        "user:password@tcp(localhost:3306)/shop",
        "fmt.Sprintf(\"%s:%s@tcp(%s)/%s\", user, password, host, name)",
        "TOKEN_URL=https://a.test/oauth2/v1/token",
        "token = Token(\n    type=PythonTokenTypes.NEWLINE)",
        "read arn:aws:secretsmanager:us-east-1:123456789012:secret:Orders2-a1b2c3",
        "\"NextToken\": \"Q7mZ2xK9vB4nT6wL\"",
        "a file that starts with -----BEGIN PRIVATE KEY----- is a key",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_long_text_is_cut_as_if_all_of_it_had_been_masked() {
    let token = format!("ghp_{} ", random(36));
    let dashes = "-----";
    let lines = format!("{}\n", random(64)).repeat(3000);
    let key =
        format!("{dashes}BEGIN PRIVATE KEY{dashes}\n{lines}{dashes}END PRIVATE KEY{dashes}\n");
    let prose = "é word ".repeat(60_000);
    for end in [token.repeat(20), token.repeat(5000), key] {
        let text = format!("{end}{prose}{end}");
        assert_eq!(mask_and_cut(&text, 1000), text::cut_middle(&mask(&text), 1000));
    }
}
