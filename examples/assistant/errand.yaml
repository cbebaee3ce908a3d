# Both commands use a sample mailer, which delivers to sample/mailbox/. For real mail, write `command: sendmail` (or
# msmtp) and take sample/sendmail.mjs out of args.
commands:
  send_mail:
    description: Send one mail to one person.
    command: node
    args: [sample/sendmail.mjs, -i, "{{to}}"]
    parameters:
      to: { pattern: '[\w.+-]+@[\w.-]+' }
      # One line, so that it cannot add a header.
      subject: { pattern: ".+" }
      body: string
    stdin: |
      To: {{to}}
      Subject: {{subject}}
      MIME-Version: 1.0
      Content-Type: text/plain; charset=utf-8

      {{body}}

  remind_me:
    description: Send the user a reminder now.
    command: node
    # Your own address. The model cannot choose another, so this needs no approval.
    args: [sample/sendmail.mjs, -i, me@example.com]
    approval: false
    parameters:
      text: string
    stdin: |
      Subject: Reminder
      MIME-Version: 1.0
      Content-Type: text/plain; charset=utf-8

      {{text}}
