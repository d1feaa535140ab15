"""manuscript.docx. Import this only to write one."""
