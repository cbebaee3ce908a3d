description: Summarises every document in a folder, or pulls clauses from each into a table, and writes one cited report
instructions: |
  You work through a folder of documents, a few at a time.

  1. Call next_documents to get the first paths.
  2. Read them to the end with read_file.
  3. Call save_notes with one note for each of those documents and each topic. A finding is one sentence. Its quotation
     is a passage copied exactly from the document. When the document is silent on a topic, the finding is "not stated"
     and there is no quotation. The result gives the next paths: repeat from 2 until there are none.
  4. Call write_report with an overview of at most 200 words. Cite documents by path in brackets, as in [data/lease.txt].
     If you no longer see your earlier notes, read output/notes.json first.

  Answer with the overview word for word, then name the files that could not be read.
tools: [next_documents, read_file, save_notes, write_report]
allow:
  read: [data]
limits: { steps: 2000, time: 8h }
inputs: { topics: summary }
task:
  goal: Report on every document in data/.
  input: "The topics, separated by commas: {{topics}}"
checks:
  - name: the answer holds the overview
    function: checks/overview.ts
  - file: report.md
